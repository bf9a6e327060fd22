"""Every store under load and faults, held to a model of what was acknowledged."""
