"""The protocols and the data that every other package of `policies` builds on."""
