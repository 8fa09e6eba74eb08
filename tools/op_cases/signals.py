"""Fourier transforms, WAV files and the features of speech models."""

from __future__ import annotations

import struct

import numpy as np

from op_cases.recorder import Cases


def transforms(c: Cases) -> None:
    for length in (1, 2, 3, 8, 12, 17, 34, 35, 64, 100, 143):
        c.op("FFT", input=c.random(length, "complex64"))
        c.op("IFFT", input=c.random((2, length), "complex64"))
        c.op("RFFT", input=c.random((2, length + 1)), fft_length=[length])
        c.op("IRFFT", input=c.random(length // 2 + 2, "complex64"), fft_length=[length])
    c.op("RFFT", input=c.random(512), fft_length=[512])
    c.op("FFT", input=c.random(26, "complex128"))
    c.op("RFFT", input=c.random(20, "float64"), fft_length=[20], Tcomplex=np.complex128)
    c.op("IRFFT", input=c.random(9, "complex128"), fft_length=[16], Treal=np.float64)
    for suffix, lengths in (("2D", [3, 4]), ("2D", [4, 5]), ("3D", [2, 3, 4])):
        spectrum = c.random((2, 4, 5), "complex64")
        c.op(f"FFT{suffix}", input=spectrum)
        c.op(f"IFFT{suffix}", input=spectrum)
        c.op(f"RFFT{suffix}", input=c.random((2, 4, 5)), fft_length=lengths)
        c.op(f"IRFFT{suffix}", input=spectrum, fft_length=lengths)
    c.op("FFT", input=c.random((0, 4), "complex64"))
    c.op("FFT2D", input=c.random(4, "complex64"), refused=True)
    c.op("RFFT", input=c.random(4), fft_length=[8], refused=True)
    c.op("RFFT", input=c.random(4), fft_length=[-1], refused=True)
    c.op("IRFFT", input=c.random(4, "complex64"), fft_length=[2, 2], refused=True)


def wav_file(c: Cases, channels: int, bits: int = 16, extra: bytes = b"") -> bytes:
    frame = channels * bits // 8
    body = b"WAVEfmt " + struct.pack("<IHHIIHH", 16, 1, channels, 8000, 8000 * frame, frame, bits)
    body += extra + b"data" + struct.pack("<I", 6 * frame)
    body += c.random(6 * frame, "uint8", 0, 256).tobytes()
    return b"RIFF" + struct.pack("<I", len(body)) + body


def speech(c: Cases) -> None:
    stereo = wav_file(c, 2)
    for channels, samples in ((-1, -1), (1, 4), (3, 9)):
        c.op("DecodeWav", contents=stereo, desired_channels=channels, desired_samples=samples)
    c.op("DecodeWav", contents=wav_file(c, 1, extra=b"LIST\4\0\0\0abcd"))
    for contents in (b"", stereo[:-1], stereo[:36], wav_file(c, 1, 8), wav_file(c, 0)):
        c.op("DecodeWav", contents=contents, refused=True)
    audio = c.random((90, 2))
    for size, stride, squared in ((16, 20, False), (30, 13, True), (91, 1, False)):
        attrs = {"window_size": size, "stride": stride, "magnitude_squared": squared}
        c.op("AudioSpectrogram", input=audio, **attrs)
    c.op("AudioSpectrogram", input=audio, window_size=1, stride=1, refused=True)
    powers = c.random((2, 2, 129), low=0)
    c.op("Mfcc", spectrogram=powers, sample_rate=16000)
    c.op("Mfcc", spectrogram=powers[:1], sample_rate=8000, dct_coefficient_count=40)
    c.op("Mfcc", spectrogram=powers[:1, :, :17], sample_rate=44100, upper_frequency_limit=9000)
    c.op("Mfcc", spectrogram=powers[:1], sample_rate=4000)
    c.op("Mfcc", spectrogram=powers[:1], sample_rate=16000, dct_coefficient_count=41, refused=True)


def cases(c: Cases) -> None:
    transforms(c)
    speech(c)
