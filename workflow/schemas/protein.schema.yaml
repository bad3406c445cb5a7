$schema: https://json-schema.org/draft/2020-12/schema
# The defaults are in rescca/config/settings.py. A description is also the remedy that an error offers.
# `expected` says in words what a value must be, where its type and limits do not.
description: One protein's config.
type: object
additionalProperties: false
properties:
  name:
    description: It names the protein in the report, and its folder of results.
    type: string
    maxLength: 200
  ensemble:
    description: Name trajectories, structure files, folders, globs or angle tables.
    type: array
    minItems: 1
    items: &path {type: string, format: path, maxLength: 4096, pattern: '^[^\x00]+$', expected: one path}
  structure:
    description: Name the structure from which an ensemble is sampled, or several of one protein.
    type: array
    minItems: 1
    items: *path
  topology:
    description: Name the one file that gives the atoms of the trajectories.
    <<: *path
  reference:
    description: Name a structure whose chains and residue numbers are to be used.
    <<: *path
  angles:
    description: It chooses chi1 to chi4, phi and psi, both, or none beside `positions`.
    enum: [sidechain, backbone, all, none]
  positions:
    description: It adds the place of each residue's CA atom, or of its side chain's centre.
    enum: [none, ca, sidechain]
  ligands:
    description: List ligands, ions or cofactors by residue name or label, such as [BEN, X:MG:301].
    type: array
    items: &member {type: string, pattern: '^[^,]+$', expected: 'one residue, range or ligand'}
  select:
    description: "Write it like `select: {chains: [A], residues: [10-50]}`."
    type: object
    additionalProperties: false
    properties:
      chains:
        description: List the chains to keep, such as [A, B].
        type: array
        minItems: 1
        items: {type: string, pattern: '^[^,\s]+$', expected: a chain}
      residues:
        description: List the residues to keep by the author's numbers, such as [10-50, B:82A].
        type: array
        minItems: 1
        items: {type: string, pattern: '^[^,]*\d[^,]*$', expected: a residue or a range}
  frames:
    description: "Write it like `frames: {start: 100, stop: 5000, stride: 10}`."
    type: object
    additionalProperties: false
    properties:
      start:
        description: It is the first frame to keep of each replica, counted from 0.
        type: integer
        minimum: 0
        maximum: 1000000000000
      stop:
        description: It is the first frame not to keep of each replica, counted from 0.
        type: integer
        minimum: 1
        maximum: 1000000000000
      stride:
        description: It is the step between the frames that are kept.
        type: integer
        minimum: 1
        maximum: 1000000000000
  weights:
    description: "Write it like `weights: {scheme: inverse-energy, file: energy.xvg}`."
    type: object
    additionalProperties: false
    properties:
      scheme:
        description: It is the rule that gives each conformation its probability.
        enum: [uniform, inverse-energy, boltzmann, bias, given]
      file: &file
        description: Name one table, or one per replica; leave it out to use the ensemble's own.
        type: array
        minItems: 1
        items: *path
      column: &column
        description: Give the column's name, or its number counted from 1.
        type: string
      match: &match
        description: It says how the table's rows are paired with frames.
        enum: [auto, name, time, elapsed, order]
      zero:
        description: It is the energy that inverse-energy weights count from.
        anyOf: [{const: auto}, {type: number}]
      unit:
        description: It is the column's unit, for a file that does not state it.
        enum: [kJ/mol, kcal/mol, kT, REU]
      temperature:
        description: It is the temperature of the simulation, in K.
        type: number
        exclusiveMinimum: 0
        maximum: 1000000
  kernel:
    description: It is the kernel that compares two conformations of a residue.
    enum: [joint+single, joint, linear]
  kappa:
    description: Give the concentrations for chi1 to chi4, such as [8, 8, 4, 2], or one for all.
    type: array
    items: {type: number, exclusiveMinimum: 0, maximum: 200}
    anyOf: [{minItems: 1, maxItems: 1}, {minItems: 4, maxItems: 4}]
    expected: one number or four
  regularization:
    description: It is λ, without which every pair scores 1. Use auto, or a number such as 0.001.
    anyOf: &ridge [{const: auto}, {type: number, exclusiveMinimum: 0, maximum: 1000000}]
  direct_regularization:
    description: It is γ, the ridge of the direct score. Use auto, or a number such as 0.1.
    anyOf: *ridge
  solver:
    description: The dense solver is a slow reference for small ensembles.
    enum: [low-rank, dense]
  shifts:
    description: It is the number of null replicates; 0 leaves the p and q columns empty.
    type: integer
    minimum: 0
    maximum: 10000
  seed:
    description: It starts every random choice, so that a run can be repeated.
    type: integer
    minimum: 0
    maximum: 4294967295
  distance_groups:
    description: It says whether the q-values favour pairs that are near each other.
    type: boolean
  sampling:
    description: "Write it like `sampling: {protocol: clamp, conformations: 14000}`."
    type: object
    additionalProperties: false
    properties:
      protocol:
        description: It is the published clamp and repack, or a Boltzmann sample.
        enum: [clamp, gibbs]
      conformations:
        description: It is the size of the sampled ensemble.
        type: integer
        minimum: 2
        maximum: 1000000
      fixed_fraction:
        description: It is the share of side chains that clamp fixes, such as 0.2.
        type: number
        exclusiveMinimum: 0
        exclusiveMaximum: 1
      temperature:
        description: It is a multiple of the model's kT, such as 1.5, and not in kelvin.
        type: number
        exclusiveMinimum: 0
        maximum: 100
      chains:
        description: It is the number of independent Markov chains of gibbs.
        type: integer
        minimum: 1
        maximum: 256
      drop:
        description: List what to remove before sampling, such as [ligands, ions, GDP, chain B].
        type: array
        items: {type: string, pattern: '^[^,]+$', expected: one thing to remove}
      trajectory:
        description: It says whether the sampled coordinates are written too.
        type: boolean
      backbone:
        description: It says whether the backbone moves too.
        enum: [fixed, flexible]
      models:
        description: It is how many models of each file to start from, each as a replica.
        type: integer
        minimum: 1
        maximum: 256
  order_parameters:
    description: Name a table of measured methyl order parameters, to set beside the ensemble's.
    <<: *path
  sites:
    description: "Write it like `sites: {pocket: [189-195, 214-220], loop: [70-80]}`."
    <<: &named
      type: object
      maxProperties: 100
      propertyNames: {type: string, minLength: 1, maxLength: 200, expected: named by 1 to 200 characters}
    additionalProperties:
      description: List the site's residues or ligands, such as [189-195, B:82A, BEN].
      <<: &members {type: array, minItems: 1, items: *member}
  network:
    description: "Write it like `network: {q: 0.05, pathways: {gate: {from: [12], to: [61]}}}`."
    type: object
    additionalProperties: false
    properties:
      q:
        description: A direct coupling joins the network when its q-value is below this.
        type: number
        exclusiveMinimum: 0
        maximum: 1
      paths:
        description: It is the number of routes to report for each pathway.
        type: integer
        minimum: 1
        maximum: 100
      pathways:
        description: "Write it like `pathways: {gate: {from: [10-17], to: [60-64]}}`."
        <<: *named
        additionalProperties:
          description: "Write it like `{from: [10-17], to: [60-64]}`."
          type: object
          additionalProperties: false
          required: [from, to]
          properties:
            from:
              description: List the residues or name the site where the pathway starts, such as [10-17, B:82A].
              <<: *members
            to:
              description: List the residues or name the site where the pathway ends, such as [60-64, B:82A].
              <<: *members
  observables:
    description: "Write it like `observables: {gate: {file: COLVAR, column: d1}}`."
    <<: *named
    additionalProperties:
      description: "Write it like `{file: COLVAR, column: d1}` or `{distance: [BEN, 189]}`."
      type: object
      additionalProperties: false
      properties:
        file: *file
        column: *column
        match: *match
        distance:
          description: Give two selections, such as [BEN, 189] or [[10-17, 20], pocket].
          type: array
          minItems: 2
          maxItems: 2
          items: *members
          expected: two selections
        rmsd:
          description: List the residues to measure, such as [10-50], or name a site.
          <<: *members
        structure:
          description: Name the structure that the RMSD is measured from.
          <<: *path
        fit:
          description: List the residues to superpose before the RMSD is measured, such as [1-60].
          <<: *members
        dihedral:
          description: Name an angle, such as A:16:chi1, or four atoms, such as [16:N, 16:CA, 16:CB, 16:CG].
          type: array
          items: {type: string, pattern: '^[^,]+$', expected: a residue with an angle or atom}
          anyOf: [{minItems: 1, maxItems: 1}, {minItems: 4, maxItems: 4}]
          expected: one angle or four atoms
  compare:
    description: "Write it like `compare: {mutant: ras-g12v.yaml}`."
    <<: *named
    additionalProperties:
      description: "Name the config of the other state, or a condition such as `{observable: gap, below: 5}`."
      <<: *path
      type: [string, object]
      expected: one path or a condition
      additionalProperties: false
      required: [observable]
      properties:
        observable:
          description: Name one of the keys under `observables`.
          type: string
        below:
          description: The frames in which the observable is under this meet the condition.
          type: number
        above:
          description: The frames in which the observable is over this meet the condition.
          type: number
