"""Any framework's tensors as numpy arrays, and their histograms."""
