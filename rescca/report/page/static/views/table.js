// A sortable table that shows one page of any number of rows.
"use strict";

/**
 * Rows are indices into the columns. A column has a `title`, its `values`, and optionally:
 * `show(value, row)` for the cell's text or element; `text`, if it is not numeric; `rising`, if
 * small values come first; `wide`, if a phone has no room for it; and a `hint`.
 * `fields` are the columns of the CSV file, and `onSort` takes over the clicks on headings.
 */
class Table {
  constructor(node, { columns, noun, pageSize = 10, onPick, faint, fields, onSort }) {
    Object.assign(this, { node, columns, noun, pageSize, onPick, faint, fields, onSort });
    this.order = indices(columns[0].values.length);
    this.passes = () => true;
    this.selected = -1;
    node.view = this;
    this.refresh();
  }

  filter(passes) {
    this.passes = passes;
    this.refresh();
  }

  /** Missing values come last either way, and equal ones keep the order of the file. */
  sortBy(column, rising = Boolean(column.rising)) {
    const { values } = column;
    const sign = rising ? 1 : -1;
    this.order = [...indices(values.length)].sort((i, j) => {
      const x = values[i];
      const y = values[j];
      return isMissing(x) - isMissing(y) || (x < y ? -sign : x > y ? sign : 0);
    });
    this.sorted = { column, rising };
    this.refresh();
  }

  /** Marks a row, and turns to its page. */
  select(row) {
    this.selected = row;
    const place = this.rows.indexOf(row);
    this.turnTo(place < 0 ? this.page : Math.floor(place / this.pageSize));
  }

  refresh() {
    const rows = new Uint32Array(this.order.length);
    let count = 0;
    for (const row of this.order) if (this.passes(row)) rows[count++] = row;
    this.rows = rows.subarray(0, count);
    this.turnTo(0);
  }

  turnTo(page) {
    const focused = this.node.contains(document.activeElement) && document.activeElement.dataset.key;
    const start = (this.page = page) * this.pageSize;
    const shown = [...this.rows.subarray(start, start + this.pageSize)];
    const head = element("tr", {}, this.columns.map((column, i) => this.heading(column, i)));
    const body = element("tbody", {}, shown.map((row) => this.line(row)));
    const table = element("table", {}, element("thead", {}, head), body);
    if (this.selected >= 0 && !shown.includes(this.selected) && !this.rows.includes(this.selected)) {
      const note = element("td", { colspan: this.columns.length, class: "note" }, "Selected, but outside the filters:");
      table.append(element("tfoot", {}, element("tr", {}, note), this.line(this.selected)));
    }
    this.node.replaceChildren(element("div", { class: "scroll" }, table), this.pager(start, shown.length));
    if (focused) this.node.querySelector(`[data-key="${focused}"]`)?.focus({ preventScroll: true });
  }

  cellClass(column) {
    return `${column.text ? "" : "number"} ${column.wide ? "wide" : ""}`;
  }

  heading(column, index) {
    const current = this.sorted?.column === column;
    const rising = current ? !this.sorted.rising : Boolean(column.rising);
    const click = () => (this.onSort ? this.onSort(column, rising) : this.sortBy(column, rising));
    const direction = current && (this.sorted.rising ? "ascending" : "descending");
    const button = element("button", { click, title: column.hint, "data-key": `column${index}` }, column.title);
    return element("th", { class: this.cellClass(column), "aria-sort": direction }, button);
  }

  line(row) {
    const cells = this.columns.map((column) => {
      const value = column.values[row];
      return element("td", { class: this.cellClass(column) }, column.show ? column.show(value, row) : value);
    });
    const choosing = this.onPick && {
      tabindex: 0,
      "aria-selected": String(row === this.selected),
      "data-key": `row${row}`,
      click: () => this.onPick(row),
      keydown: (event) => event.key === "Enter" && this.onPick(row),
    };
    return element("tr", { class: this.faint?.(row) && "faint", ...choosing }, cells);
  }

  pager(start, count) {
    const total = this.rows.length;
    const part = total > this.pageSize ? `${whole(start + 1)}–${whole(start + count)} of ` : "";
    const status = total ? part + counted(total, this.noun) : `No ${this.noun} matches.`;
    const button = (text, step, disabled) =>
      element("button", { disabled, "data-key": text, click: () => this.turnTo(this.page + step) }, text);
    const buttons = [button("Previous", -1, start === 0), " ", button("Next", 1, start + count >= total)];
    return element(
      "div",
      { class: "pager" },
      element("span", { class: "note", role: "status" }, status),
      element("span", { class: "buttons" }, saveButtons({ CSV: () => saveRows(this.node.id, this.fields, this.rows) }), " ", part && buttons),
    );
  }
}

/** A column of residue labels that sorts in the order of the sequence. */
function residueColumn(title, positions, labels) {
  return { title, values: positions, show: (position) => labels[position], text: true, rising: true };
}

/** The same for a table whose rows are residues. */
function labelColumn(labels) {
  const order = new Map(data.residueTable.residue.map((label, i) => [label, i]));
  const values = labels.map((label) => order.get(label));
  return { title: "Residue", values, show: (_, row) => labels[row] ?? "–", text: true, rising: true };
}

/** A column of q-values. */
const qColumn = (values) => ({ title: "q", values, show: qText, rising: true });

/** A column of numbers with a fixed count of decimals. */
function numberColumn(title, values, digits = 3, options = {}) {
  return { title, values, show: (value) => (digits ? fixed(value, digits) : whole(value)), ...options };
}
