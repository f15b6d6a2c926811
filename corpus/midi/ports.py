"""Which port a track plays on."""

import numpy as np

from corpus.arrays import Bytes
from corpus.kernel import allocating, subkernel
from corpus.kernel.arrays import zeros
from corpus.midi.records import (
    CHANNELS_PER_PORT,
    MAX_PORTS,
    NAMED_PORT,
    NUMBERED_PORT,
    Row,
    Rows,
)

DEVICE_NAME, PORT = 0x09, 0x21
_HASH_PRIME = 2**53 - 111


@subkernel
def read_port(
    data: Bytes, kind: int, start: int, stop: int, tick: int, scan: Row, notes: Rows, events: Rows
) -> None:
    """A track's first port holds from its start, unless a note came at an earlier tick.

    A number overrules a device's name.
    """
    source = NUMBERED_PORT if kind == PORT else NAMED_PORT
    if start == stop or source < scan.port_source:
        return
    port = data[start] + 0 if kind == PORT else _device_port(data, start, stop, scan)
    scan.first_channel, scan.last_port = port * CHANNELS_PER_PORT, max(scan.last_port, port)
    has_played = scan.note_count > scan.first_note and notes[scan.first_note].tick < tick
    if source > scan.port_source and not has_played:
        for row in range(scan.first_event, scan.event_count):
            events[row].channel = scan.first_channel + events[row].channel % CHANNELS_PER_PORT
        for row in range(scan.first_note, scan.note_count):
            notes[row].channel = scan.first_channel + notes[row].channel % CHANNELS_PER_PORT
    scan.port_source = source


@subkernel
def _device_port(data: Bytes, start: int, stop: int, scan: Row) -> int:
    """Devices take the ports in the order in which the file first names them."""
    name = port = 0
    for position in range(start, stop):
        name = (name * 257 + data[position] + 1) % _HASH_PRIME
    while port < scan.device_count and scan.devices[port] != name:
        port += 1
    if port == scan.device_count < MAX_PORTS:
        scan.devices[port] = name
        scan.device_count += 1
    return min(port, MAX_PORTS - 1)


@allocating
def rescue_from_silent_ports(track_count: int, notes: Rows, events: Rows) -> None:
    """What a track sends to a port without notes goes to the port of its own first note.

    Merging a file's tracks into one leaves all their port events in a row, and only the last holds.
    """
    is_played, homes = zeros(MAX_PORTS, np.int32), zeros(track_count, np.int32)
    for row in range(len(notes) - 1, -1, -1):
        port = notes[row].channel // CHANNELS_PER_PORT
        is_played[port], homes[notes[row].track] = 1, port + 1
    for row in range(len(events)):
        port, home = events[row].channel // CHANNELS_PER_PORT, homes[events[row].track]
        if home and not is_played[port]:
            events[row].channel += (home - 1 - port) * CHANNELS_PER_PORT
