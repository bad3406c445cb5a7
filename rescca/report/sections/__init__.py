"""The studies beside the analysis, each as a `Section`, from which its outputs follow."""
