$schema: https://json-schema.org/draft/2020-12/schema
description: Snakemake's own config. It lists the proteins; each has a config of its own.
type: object
additionalProperties: false
required: [proteins]
properties:
  proteins:
    description: Paths of the per-protein configs.
    type: array
    minItems: 1
    items: {type: string, minLength: 1}
  results:
    description: The folder that receives one folder of results per protein.
    type: string
    minLength: 1
    default: results
  scatter_frames:
    description: Frames per job, where a long ensemble is spread over several jobs.
    type: integer
    minimum: 1
