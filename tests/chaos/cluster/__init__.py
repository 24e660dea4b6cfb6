"""The chaos run of the shape in deploy/cluster/, on machines that are network namespaces."""
