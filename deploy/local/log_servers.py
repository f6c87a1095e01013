"""nginx, Squid and rsyslog on loopback, so that tests can read the logs that they really write."""

import os
import socket
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from deploy.local.programs import find_program
from deploy.local.server import HOST, Server


class _LogServer(Server):
    def is_ready(self, log: str) -> bool:
        with suppress(OSError), socket.create_connection((HOST, self.port)):
            return True
        return False

    def __exit__(self, *_: object) -> None:
        self.stop()  # A Squid that is killed leaves its shared memory behind.

    def _configured(self, text: str) -> str:
        (path := self.folder / "server.conf").write_text(text)
        return str(path)


class Nginx(_LogServer):
    """Answers every request with a page, but /private with 403. `logs` maps each destination to its `log_format`."""

    def __init__(self, folder: Path, logs: Mapping[str, str] = {}) -> None:
        super().__init__(folder)
        self.logs = logs

    def prepare(self) -> list[str]:
        logs = "".join(
            f"log_format f{number} {format}; access_log {destination} f{number};"
            for number, (destination, format) in enumerate(self.logs.items())
        )
        temporary = "".join(f"{kind}_temp_path tmp;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        config = f"""
            daemon off; master_process off; pid nginx.pid; events {{}}
            http {{
                {temporary} {logs}
                access_log combined.log combined;
                default_type text/html;
                server {{
                    listen {self.address};
                    location / {{ return 200 "ok"; }}
                    location /private {{ return 403; }}
                }}
            }}
        """
        return [find_program("nginx"), "-p", str(self.folder), "-e", "stderr", "-c", self._configured(config)]


class Squid(_LogServer):
    """A proxy to one loopback port and nothing else. It takes any password. `logs` maps file names to formats.

    Started by root it runs as another user, who must be able to reach `folder`.
    """

    def __init__(self, folder: Path, origin_port: int, logs: Mapping[str, str] = {}) -> None:
        super().__init__(folder)
        self.origin_port, self.logs = origin_port, logs

    def prepare(self) -> list[str]:
        if os.geteuid() == 0:
            self.folder.chmod(0o777)
        helper = self.folder / "accept.sh"
        helper.write_text("while read -r _; do echo OK; done\n")
        helper.chmod(0o644)
        logs = "\n".join(
            f"logformat f{number} {format}\naccess_log stdio:{self.folder / name} f{number}"
            for number, (name, format) in enumerate(self.logs.items())
        )
        config = f"""
            http_port {self.address}
            auth_param basic program /bin/sh {helper}
            auth_param basic casesensitive on
            acl signed_in proxy_auth REQUIRED
            acl origin_host dstdomain -n {HOST}
            acl origin_port port {self.origin_port}
            http_access allow signed_in origin_host origin_port
            http_access deny all
            access_log stdio:{self.folder / "access.log"}
            {logs}
            cache_log /dev/null
            cache deny all
            cache_mem 0
            strip_query_terms off
            pid_filename none
            pinger_enable off
            netdb_filename none
            dns_nameservers {HOST}
            udp_incoming_address {HOST}
            visible_hostname localhost
            max_filedescriptors 1024
            shutdown_lifetime 0 seconds
        """
        return [find_program("squid"), "-N", "-d1", "-n", f"test{self.port}", "-f", self._configured(config)]


class Rsyslog(_LogServer):
    """Takes syslog on UDP and TCP, and carries out `actions` in rsyslog's own language, where FOLDER is its folder."""

    def __init__(self, folder: Path, actions: str) -> None:
        super().__init__(folder)
        self.actions = actions

    def prepare(self) -> list[str]:
        config = f"""
            global(workDirectory="{self.folder}" net.enableDNS="off")
            module(load="imudp") input(type="imudp" address="{HOST}" port="{self.port}" ruleset="relay")
            module(load="imtcp") input(type="imtcp" address="{HOST}" port="{self.port}" ruleset="relay")
            ruleset(name="relay") {{ {self.actions.replace("FOLDER", str(self.folder))} }}
        """
        return [find_program("rsyslogd"), "-n", "-iNONE", "-f", self._configured(config)]
