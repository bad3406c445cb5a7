// Reads what a reader types to find residues.
"use strict";

const PLACE = String.raw`(?:(.+?):)??(?:([a-z][a-z0-9]*?):?)?(-?\d+)([a-z]?)`;
const [ONE_RESIDUE, TWO_RESIDUES] = [`^${PLACE}$`, `^(${PLACE})[-–](${PLACE})$`].map((text) => new RegExp(text));

/**
 * The sets of `residues` that a text names, each with one of `flags` per residue, its `words`,
 * and a `hint` where it could have meant something else.
 * A name or a chain joins the word after it if some residue fits both: "K 49" is one set.
 */
function parseQuery(text, residues, aminoAcids, sites = []) {
  let word;
  const same = (one, other) => one.toLowerCase() === other;
  const chains = [...new Set(residues.map(({ chain }) => chain))];
  const term = (kind, words, fits) => ({ kind, words, flags: residues.map(fits) });
  const filled = (found) => (found?.flags.includes(true) ? found : null);
  const both = (one, other) => ({
    kind: other.kind,
    words: `${one.words}${one.kind === "chain" ? "," : ""} ${other.words}`,
    hint: other.hint,
    flags: one.flags.map((flag, i) => flag && other.flags[i]),
  });

  const chainTerm = (word) => {
    const chain = chains.find((own) => own === word) ?? chains.find((own) => same(own, word));
    return chain && term("chain", `chain ${chain}`, (residue) => residue.chain === chain);
  };
  const nameTerm = (word) => {
    const fits = ({ name }) => [name, ...aminoAcids[name]].some((own) => same(own, word));
    const first = word.length === 1 && residues.find(fits);
    return filled(term("name", (first && aminoAcids[first.name][0]) || word.toUpperCase(), fits));
  };
  /** A number with what stands before it. A lone word there is a chain if it can be one of several. */
  const readPlace = (text) => {
    const [, chain, name, number, code] = text.match(ONE_RESIDUE);
    const isChain = !chain && name && chainTerm(name) && (chains.length > 1 || text.includes(":"));
    return { chain: isChain ? name : chain, name: isChain ? undefined : name, lone: !chain && name, place: [Number(number), code] };
  };
  const narrowed = (found, chain, name) => {
    const terms = [name && (nameTerm(name) ?? null), chain && (chainTerm(chain) ?? null)].filter((own) => own !== undefined);
    return terms.every(Boolean) ? filled(terms.reduce((all, one) => both(one, all), found)) : null;
  };
  const oneResidue = ({ chain, name, lone, place }) => {
    const found = span(place, place);
    if (!lone) return narrowed(found, chain, name);
    const [inChain, named] = [narrowed(found, lone), narrowed(found, undefined, lone)];
    const [first, other] = chain ? [inChain, named] : [named, inChain];
    const differs = chain && named && !word.includes(":") && `${named.flags}` !== `${inChain?.flags}`;
    const hint = differs && (inChain ? `For the amino acid, type ${named.words}.` : `Chain ${lone.toUpperCase()} has no analysed ${found.words}.`);
    return (first ?? other) && { ...(first ?? other), hint };
  };
  /** The two ends of a word such as D9-R16. They are a pair unless the second adds only a number, or repeats the chain. */
  const readEnds = (text) => {
    const match = !siteTerm(text) && text.match(TWO_RESIDUES);
    if (!match) return null;
    const [first, last] = [match[1], match[6]].map(readPlace);
    const isPair = last.name || (last.chain && (first.name || (first.chain ?? last.chain) !== last.chain));
    // Both ends may also fit the amino acid whose letter the chain has.
    const named = [first, last].map(({ lone, place }) => !text.includes(":") && lone && narrowed(span(place, place), undefined, lone));
    const range = !isPair && narrowed(span(first.place, last.place), first.chain ?? last.chain);
    if (!named.every(Boolean)) return { range, pair: isPair && [match[1], match[6]] };
    const hint = `For the pair, type ${named.map(({ words }) => words.replace(" ", "")).join("-")}.`;
    return { range: range && { ...range, hint }, pair: !range && [match[1], match[6]] };
  };
  /** A range includes the insertions of its last number, unless that has a code itself. */
  const span = (from, to) => {
    const [low, high] = [from, to].sort((x, y) => x[0] - y[0]);
    // Insertions go by the sequence, where 1C may precede 1A.
    const order = (residue, [place, code]) => {
      if (residue.number !== place) return residue.number - place;
      const end = residues.findIndex((r) => code && r.chain === residue.chain && r.number === place && same(r.insertion, code));
      return end < 0 ? residue.insertion.toLowerCase().localeCompare(code) : residues.indexOf(residue) - end;
    };
    const words = [...new Set([low, high].map((end) => end.join("").toUpperCase()))].join("–");
    return term("place", words, (r) => order(r, low) >= 0 && order(r, [high[0], high[1] || "zz"]) <= 0);
  };
  const placeTerm = () => {
    if (TWO_RESIDUES.test(word)) return readEnds(word)?.range;
    return ONE_RESIDUE.test(word) && oneResidue(readPlace(word));
  };
  const siteTerm = (name) => {
    const site = sites.find((own) => same(own.name, name));
    return site && term("site", `site ${site.name}`, ({ label }) => site.members.includes(label));
  };

  const readWord = () => {
    const [, chain, name] = word.match(/^(.+):([^:]*)$/) ?? [];
    const inChain = chain && chainTerm(chain);
    const found = [
      () => term("place", residues.find(({ label }) => same(label, word))?.label, ({ label }) => same(label, word)),
      () => siteTerm(word),
      () => chains.length > 1 && chainTerm(word),
      placeTerm,
      () => nameTerm(word),
      () => chainTerm(word),
      () => (name ? inChain && nameTerm(name) && both(inChain, nameTerm(name)) : inChain),
    ].reduce((first, reading) => first ?? filled(reading() || null), null);
    return found ?? term("unknown", `“${word}”, which no analysed residue matches`, () => false);
  };

  const sets = [];
  const rank = (kind) => ["chain", "name", "place"].indexOf(kind);
  for (const part of text.toLowerCase().split(/[,;]|\sand\s/).map((piece) => piece.trim())) {
    let open = null;
    // "10 - 20" is a range, and "A:LYS:16 – A:ARG:20" a pair as the page writes it.
    const tight = part.replace(/\b([a-z]{3}) (\d+[a-z]?)[-–]([a-z]{3}) (?=\d)/g, "$1$2-$3");
    const words = siteTerm(part) ? [part] : tight.replace(/(^|\s)(\d+)\s+[-–]\s+(?=\d)/g, "$1$2-").split(/\s+(?:[-–]\s+)?/);
    for (word of words.filter(Boolean).flatMap((own) => readEnds(own)?.pair || own)) {
      const found = readWord();
      const joins = open && rank(open.kind) >= 0 && rank(open.kind) < rank(found.kind);
      const joined = joins && (filled(both(open, found)) ?? (open.name && filled(both(open.name, found))));
      if (joined) sets.pop();
      sets.push((open = joined || { ...found, name: nameTerm(word) }));
    }
  }
  return sets;
}

/** Two sets ask for the pairs between them; one, or more than two, for any pair that they touch. */
function pairIsNamed(sets, i, j) {
  if (sets.length === 2) return (sets[0].flags[i] && sets[1].flags[j]) || (sets[0].flags[j] && sets[1].flags[i]);
  return !sets.length || sets.some(({ flags }) => flags[i] || flags[j]);
}

/** How a query was read, as a sentence. With a `subject`, the sets are partners of that. */
function describeQuery(sets, subject) {
  const size = (flags) => flags.filter(Boolean).length;
  const names = sets.map(({ words, flags }) => (size(flags) > 1 ? `${words} (${counted(size(flags), "residue")})` : words));
  if (!sets.length) return "";
  const read = sets.length === 2 ? `Pairs between ${names.join(" and ")}.` : `Pairs of ${names.join(" or ")}.`;
  return [subject ? `Partners of ${subject} among ${names.join(" or ")}.` : read, ...sets.map(({ hint }) => hint)].filter(Boolean).join(" ");
}
