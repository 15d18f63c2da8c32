"""Which mechanisms changed in an incident, and how much of an outcome's shift each accounts for."""
