"""Starts Open MPI's ranks on this machine: on loopback, or each in a network namespace."""

import os
import subprocess
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "pml", "ob1"]
NETWORK = "198.18.0"  # Set aside for benchmarks, and here it exists only inside the namespaces.


def on_loopback(ranks: int) -> list[str]:
    """Naming the transports spares Open MPI its search for network cards."""
    transports = ["--mca", "btl", "self,vader", "--mca", "oob_tcp_if_include", "lo"]
    return [*MPIRUN, *transports, "-n", str(ranks)]


def _ip(line: str) -> None:
    subprocess.run(["ip", *line.split()], check=True)


@contextmanager
def hosts(count: int) -> Iterator[Callable[[Sequence[object]], list[str]]]:
    """Makes namespaces joined by a bridge, which needs root. Gives a function that turns a command
    into one that runs a rank in each, talking by TCP alone. mpirun has a namespace of its own."""
    hub, *names = (f"markova-{os.getpid()}-{k}" for k in range(count + 1))
    with ExitStack() as stack:
        for name in (hub, *names):
            _ip(f"netns add {name}")
            stack.callback(_ip, f"netns delete {name}")
            _ip(f"-n {name} link set lo up")
        _ip(f"-n {hub} link add net0 up type bridge")
        _ip(f"-n {hub} address add {NETWORK}.1/24 dev net0")
        for k, name in enumerate(names):
            _ip(f"-n {hub} link add port{k} up master net0 type veth peer name net0 netns {name}")
            _ip(f"-n {name} address add {NETWORK}.{k + 2}/24 dev net0")
            _ip(f"-n {name} link set net0 up")

        def launch(command: Sequence[object]) -> list[str]:
            reach = ["PMIX_MCA_ptl_tcp_remote_connections=1", "PMIX_MCA_ptl_tcp_if_include=net0"]
            tcp = ["--mca", "btl", "self,tcp", "--mca", "btl_tcp_if_include", "net0"]
            tcp += ["--mca", "mpi_yield_when_idle", "1"]  # There may be fewer cores than ranks.
            enter = f'exec ip netns exec markova-{os.getpid()}-$((OMPI_COMM_WORLD_RANK + 1)) "$@"'
            ranks = ["-n", str(count), "sh", "-c", enter, "sh", *map(str, command)]
            return ["ip", "netns", "exec", hub, "env", *reach, *MPIRUN, *tcp, *ranks]

        yield launch
