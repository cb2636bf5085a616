"""A router on loopback that splits reads from writes, by MaxScale's rules for `readwritesplit`.

- A statement that sets up the session goes to both servers.
- A read-only transaction goes to the replica, and any other to the primary.
- Outside a transaction, and with autocommit on, a read that takes no lock goes to the replica.
- Everything else goes to the primary.

It knows accounts without a password, no TLS, and packets under 16 MiB.
"""

import re
import select
import socket
import threading
from contextlib import suppress

QUERY = 3


class Splitter:
    def __init__(self, primary_port, replica_port):
        self._ports = primary_port, replica_port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self.sent_to_replica = []  # and not to the primary
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._serve, args=(client,), daemon=True).start()

    def _serve(self, client):
        primary, replica = (socket.create_connection(("127.0.0.1", port)) for port in self._ports)
        with suppress(OSError), client, primary, replica:
            for end in client, primary, replica:
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            _packet(replica)
            client.sendall(_packet(primary))
            _send_to_both(_packet(client), primary, replica)
            session = _Session()
            while True:
                for end in select.select([client, primary, replica], [], [])[0]:
                    packet = _packet(end)
                    if end is not client:
                        client.sendall(packet)
                        continue
                    sql = packet[5:].decode() if packet[4] == QUERY else ""
                    match session.route(sql.strip().upper()):
                        case "both":
                            _send_to_both(packet, primary, replica)
                        case "replica":
                            self.sent_to_replica.append(sql)
                            replica.sendall(packet)
                        case _:
                            primary.sendall(packet)


class _Session:
    def __init__(self):
        self._autocommits, self._transaction_at = True, None

    def route(self, sql):
        if sql.startswith(("SET ", "USE ")):
            if switch := re.match(r"SET AUTOCOMMIT = (\d)", sql):
                self._autocommits = switch[1] == "1"
            return "both"
        if sql.startswith(("BEGIN", "START TRANSACTION")):
            self._transaction_at = "replica" if "READ ONLY" in sql else "primary"
        if target := self._transaction_at:
            if sql.startswith(("COMMIT", "ROLLBACK", "CREATE", "ALTER", "DROP")):
                self._transaction_at = None
            return target
        is_read = sql.startswith(("SELECT", "SHOW", "DESCRIBE"))
        needs_primary = re.search(r"FOR UPDATE|_LOCK\(|LAST_INSERT_ID", sql)
        return "replica" if is_read and self._autocommits and not needs_primary else "primary"


def _send_to_both(packet, primary, replica):
    """The client hears only the primary's answer."""
    replica.sendall(packet)
    assert _packet(replica)[4] == 0, "the replica has refused it"
    primary.sendall(packet)


def _packet(end):
    header = end.recv(4, socket.MSG_WAITALL)
    if len(header) < 4:
        raise ConnectionResetError
    return header + end.recv(int.from_bytes(header[:3], "little"), socket.MSG_WAITALL)
