"""Real sshd servers on loopback, with scratch keys and settings."""

import os
import shlex
import subprocess

from programs import program
from support import free_port, until


class Ssh:
    """Gives a machine an `ssh` that reaches only the hosts that are added here."""

    def __init__(self, folder, client):
        self.folder, self.hosts = folder / "ssh", {}
        self.folder.mkdir()
        self.config, self.calls = self.folder / "config", self.folder / "calls"
        for name in "host", "user":
            keygen = [program("ssh-keygen", "openssh-client"), "-q", "-t", "ed25519", "-N", ""]
            subprocess.run([*keygen, "-f", self.folder / name], check=True)
        self.public_key = (self.folder / "user.pub").read_text()
        (self.folder / "known").write_text("scratch " + (self.folder / "host.pub").read_text())
        self.write_config()
        ssh = shlex.join([program("ssh", "openssh-client"), "-F", str(self.config)])
        client.install("ssh", f'echo "$*" >>{shlex.quote(str(self.calls))}\nexec {ssh} "$@"')

    def serve(self, machine, key_options=""):
        """Starts the machine's sshd, and returns its port."""
        port, stem = free_port(), self.folder / machine.name
        keys, config, log = (stem.with_suffix(it) for it in (".keys", ".conf", ".log"))
        keys.write_text(f"{key_options} {self.public_key}".lstrip())
        variables = " ".join(f'"{name}={value}"' for name, value in machine.env.items())
        config.write_text(f"""
            ListenAddress 127.0.0.1:{port}
            HostKey {self.folder}/host
            AuthorizedKeysFile {keys}
            AuthenticationMethods publickey
            PidFile none
            StrictModes no
            PermitUserRC no
            SetEnv {variables}
        """)
        if os.geteuid() == 0:
            # Debian's sshd wants this empty folder, which only its service makes.
            os.makedirs("/run/sshd", 0o755, exist_ok=True)
        log.touch()
        process = machine.spawn(program("sshd", "openssh-server"), "-D", "-f", config, "-E", log)
        until(lambda: "Server listening" in log.read_text() or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        return port

    def add(self, host, port):
        self.hosts[host] = port
        self.write_config()

    def write_config(self):
        hosts = [f"Host {it}\nPort {port}\nProxyCommand none\n" for it, port in self.hosts.items()]
        self.config.write_text(f"""{"".join(hosts)}
            Host *
            ProxyCommand false
            HostName 127.0.0.1
            HostKeyAlias scratch
            UserKnownHostsFile {self.folder}/known
            GlobalKnownHostsFile /dev/null
            IdentityFile {self.folder}/user
            IdentitiesOnly yes
            IdentityAgent none
            KexAlgorithms curve25519-sha256
        """)
