"""Having a server raise its own errors, from a trigger."""

# What MariaDB and PostgreSQL call each.
DEADLOCK = 1213, "40P01"
LOCK_TIMEOUT = 1205, "55P03"
DISK_FULL = 1114, "53100"


def fail_inserts(database, table, error, every=1):
    """Of every so many rows, counted across rollbacks. Returns a function that ends it."""
    name, (number, state) = f"fault_{table}", error
    trigger = f"CREATE TRIGGER {name} BEFORE INSERT ON {table} FOR EACH ROW"
    if database.kind == "postgresql":
        _run(
            database,
            f"CREATE SEQUENCE {name}",
            f"""CREATE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
                IF mod(nextval('{name}'), {every}) = 0 THEN
                    RAISE 'a planted fault' USING ERRCODE = '{state}';
                END IF;
                RETURN NEW;
            END $$""",
            f"{trigger} EXECUTE FUNCTION {name}()",
        )
        return lambda: _run(database, f"DROP TRIGGER {name} ON {table}")
    _run(
        database,
        f"CREATE TABLE {name} (n INT) ENGINE = MyISAM",
        f"""{trigger} BEGIN
            INSERT INTO {name} VALUES (1);
            IF mod((SELECT count(*) FROM {name}), {every}) = 0 THEN
                SIGNAL SQLSTATE 'HY000' SET MYSQL_ERRNO = {number},
                    MESSAGE_TEXT = 'a planted fault';
            END IF;
        END""",
    )
    return lambda: _run(database, f"DROP TRIGGER {name}")


def _run(database, *statements):
    with database.write_without_deadline() as connection:
        for statement in statements:
            connection.exec_driver_sql(statement)
