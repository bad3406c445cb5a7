$schema: https://json-schema.org/draft/2020-12/schema
# The defaults are in rescca/settings.py. A description is also the remedy that an error offers.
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
    items: &path {type: string, maxLength: 4096, pattern: '^[^\x00]+$', expected: one path}
  structure:
    description: Name the one structure from which an ensemble is sampled.
    <<: *path
  topology:
    description: Name the one file that gives the atoms of the trajectories.
    <<: *path
  reference:
    description: Name a structure whose chains and residue numbers are to be used.
    <<: *path
  angles:
    description: It chooses chi1 to chi4, phi and psi, or both.
    enum: [sidechain, backbone, all]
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
        <<: &residues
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
        enum: [auto, name, time, order]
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
        <<: &named
          type: object
          maxProperties: 100
          propertyNames: {type: string, minLength: 1, maxLength: 200, expected: named by 1 to 200 characters}
        additionalProperties:
          description: "Write it like `{from: [10-17], to: [60-64]}`."
          type: object
          additionalProperties: false
          required: [from, to]
          properties:
            from:
              description: List the residues where the pathway starts, such as [10-17, B:82A].
              <<: *residues
            to:
              description: List the residues where the pathway ends, such as [60-64, B:82A].
              <<: *residues
  observables:
    description: "Write it like `observables: {gate: {file: COLVAR, column: d1}}`."
    <<: *named
    additionalProperties:
      description: "Write it like `{file: COLVAR, column: d1}`."
      type: object
      additionalProperties: false
      properties: {file: *file, column: *column, match: *match}
  compare:
    description: "Write it like `compare: {mutant: ras-g12v.yaml}`."
    <<: *named
    additionalProperties:
      description: Name the config of the other state.
      <<: *path
