"""Exports orbit.mlir: ``python orbit.py > orbit.mlir``."""

from typing import Any

import jax
import jax.numpy as jnp

jax.config.update("jax_enable_x64", True)


def orbit(position: Any, velocity: Any, years: Any) -> Any:
    """Where a planet is after some years, in astronomical units: 100,000 leapfrog steps in double precision."""
    steps = 100_000
    dt = years / steps

    def leap(_: Any, state: Any) -> Any:
        position, velocity = state
        position += dt / 2 * velocity
        velocity -= dt * 4 * jnp.pi**2 * position * jax.lax.rsqrt(position @ position) ** 3
        return position + dt / 2 * velocity, velocity

    return jax.lax.fori_loop(0, steps, leap, (position, velocity))


print(jax.jit(orbit).lower(jnp.zeros(2), jnp.zeros(2), jnp.float64(1)).as_text(), end="")
