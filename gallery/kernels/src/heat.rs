//! Heat spreading through a solid: a stencil of seven points on a 3D grid.

use gpu_kernel::{Out, View, Voxel, kernel};

/// One step in time. The grid's faces keep their temperatures.
#[kernel]
pub fn heat(
    #[shape(z, y, x)] u: View<f64, 3>,
    alpha: f64,
    #[shape(z, y, x)] next: Out<f64, Voxel>,
) {
    let [nz, ny, nx] = u.shape();
    let Some(([z, y, x], next)) = next.mine() else { return };
    let here = u[[z, y, x]];
    if z == 0 || z == nz - 1 || y == 0 || y == ny - 1 || x == 0 || x == nx - 1 {
        *next = here;
        return;
    }
    let around = u[[z, y, x - 1]]
        + u[[z, y, x + 1]]
        + u[[z, y - 1, x]]
        + u[[z, y + 1, x]]
        + u[[z - 1, y, x]]
        + u[[z + 1, y, x]];
    *next = here + alpha * (around - 6.0 * here);
}
