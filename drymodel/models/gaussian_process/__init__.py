"""Gaussian-process regression with learnt input warps and several kernels added together."""

from drymodel.models.gaussian_process.model import GaussianProcess, KernelTerm

__all__ = ["GaussianProcess", "KernelTerm"]
