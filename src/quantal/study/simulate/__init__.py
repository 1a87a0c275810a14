"""Simulated experiments: how many trials are needed, and which design is better."""

from quantal.study.simulate.result import Simulation
from quantal.study.simulate.run import simulate

__all__ = ["Simulation", "simulate"]
