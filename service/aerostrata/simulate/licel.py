"""Simulated traces as Licel binary files."""

from aerostrata.arrays import Ints
from aerostrata.simulate.lidar import ADC_BITS, FULL_SCALE_V, Instrument
from aerostrata.simulate.scene import Scene
from aerostrata.times import utc

#: Products made from files with this label say that they are simulated.
SITE_LABEL = "Aerostrata simulator"


def licel_name(end: float) -> str:
    """Return the recorder's name for a file: its stop time, with the month in hexadecimal."""
    stop = utc(end)
    return f"SM{stop:%y}{stop.month:X}{stop:%d%H.%M%S}00"


def licel_file(
    scene: Scene, instrument: Instrument, start: float, analog: Ints, photon: Ints
) -> bytes:
    """Return the file of one profile, from its sums as (detector, bin). Its clock is UTC."""
    end = start + instrument.profile_seconds
    shots = instrument.shots
    lines, traces = [], []
    for number, detector in enumerate(instrument.detectors):
        common = (
            f"1 {instrument.bins:05d} 1 0800 {instrument.bin_width_m:.2f} "
            f"{detector.wavelength_nm:05d}.{detector.polarization} 0 0 00 000"
        )
        if detector.analog:
            lines.append(f"1 0 {common} {ADC_BITS} {shots:06d} {FULL_SCALE_V:.3f} BT{number}")
            traces.append(analog[number])
        if detector.photon:
            lines.append(f"1 1 {common} 00 {shots:06d} 3.1746 BC{number}")
            traces.append(photon[number])
    header = [
        licel_name(end),
        (
            f"{SITE_LABEL} {utc(start):%d/%m/%Y %H:%M:%S} {utc(end):%d/%m/%Y %H:%M:%S} "
            f"{scene.altitude_m:04.0f} {scene.longitude:07.2f} {scene.latitude:07.2f} "
            f"{instrument.zenith_deg:02.0f}"
        ),
        f"{shots:07d} {instrument.repetition_hz:04d} 0000000 0000 {len(lines):02d}",
        *lines,
    ]
    text = "".join(f" {line:<77}\r\n" for line in header) + "\r\n"
    return text.encode("ascii") + b"".join(trace.tobytes() + b"\r\n" for trace in traces)
