"""Eq. 3 of Huang et al. (2017) as printed, with dense matrices: the reference."""

from __future__ import annotations

import numpy as np

from driftgraph.numerics.arrays import Floats, Ints
from driftgraph.numerics.kernels import gaussian_kernel
from driftgraph.plugin import Capabilities
from driftgraph_plugins.embeddings.kernel import KernelEmbedding


class ExactKernelEmbedding(KernelEmbedding):
    """Eq. 3 with dense matrices, at the hyperparameters that `kernel` chooses. Cubic in the rows; at most 4,000."""

    name = "kernel-exact"
    capabilities = Capabilities(most_rows=4000)

    def embed(self, children: tuple[int, ...], parents: tuple[int, ...]) -> Floats:
        module = self.module_rows(children, parents)
        if (count := len(module.rows)) < 3:
            return np.zeros((len(self.context.points), 1))
        fit, context = self.best_fit(module), self.sample.context
        assert context

        def k_c(position: Floats, domain: Ints) -> Floats:
            same = domain[:, None] == context.domain[module.rows]
            return same * gaussian_kernel(position[:, None], context.position[module.rows, None], fit.time_width)

        k_x = gaussian_kernel(module.x, module.x, fit.x_width)
        k_y = gaussian_kernel(module.y, module.y, self.options.y_width)
        k_y += k_y.mean() - k_y.mean(axis=0) - k_y.mean(axis=1, keepdims=True)
        at_rows = k_c(context.position[module.rows], context.domain[module.rows])
        at_points = k_c(self.context.position[self.context.points], self.context.domain[self.context.points])
        inverse = np.linalg.inv(k_x * at_rows + fit.ridge * np.eye(count))
        gram = at_points @ (np.linalg.matrix_power(k_x, 3) * (inverse @ k_y @ inverse)) @ at_points.T / count**2
        eigenvalues, directions = np.linalg.eigh(gram)
        keep = eigenvalues >= 1e-12 * eigenvalues.max()
        return directions[:, keep] * np.sqrt(np.maximum(eigenvalues[keep], 0))
