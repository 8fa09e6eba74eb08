"""The cases of the differential tests: one module for each family of ops."""
