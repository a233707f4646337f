"""An index in PostgreSQL, searched where it lies. docs/postgresql.md describes it."""
