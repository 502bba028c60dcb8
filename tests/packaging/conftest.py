from released import package, release  # noqa: F401 (they are fixtures)
