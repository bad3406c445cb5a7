"""The test of significance: features of frames in, p- and q-values out.

`components` parts each residue's motions. Their products are summed over `steps` and `levels`, and
set against their variance by chance, which `timeline` gives and `clock` and `superposition`
correct. `pairs` judges that statistic, and that of the `residuals`, by the `null` of decoys.
`series` does so for one number a frame, and `differences` for two states. All share the `blocks`
of time, the count of `transitions` and the false discovery `rates`.
"""
