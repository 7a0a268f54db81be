//! cuBLAS on our buffers, by the same kind of loan. It needs a GPU: the simulator cannot run it.

use std::sync::Arc;

use anyhow::{Result, ensure};
use cudarc::cublas::sys::cublasOperation_t::CUBLAS_OP_N;
use cudarc::cublas::{CudaBlas, result::sgemm};
use cudarc::driver::CudaStream;
use gpu::{Loan, Stream};

/// `ours` and `theirs` are one stream.
pub fn multiply(ours: &Stream, theirs: Arc<CudaStream>) -> Result<()> {
    let blas = CudaBlas::new(theirs)?;
    // 2×2 matrices, column by column.
    let a = ours.to_device(&[1.0_f32, 2.0, 3.0, 4.0])?;
    let mut c = ours.device().alloc::<f32>(4)?;
    ours.lend([Loan::from(&a), Loan::from(&mut c)], |_, [a, c]| {
        let (handle, plain, a, c) = (*blas.handle(), CUBLAS_OP_N, a as *const f32, c as *mut f32);
        // SAFETY: each matrix has four values, and cuBLAS queues its work on the lending stream.
        unsafe { sgemm(handle, plain, plain, 2, 2, 2, &1.0, a, 2, a, 2, &0.0, c, 2) }
    })??;
    let square = ours.to_vec(&c)?;
    ensure!(square == [7.0, 10.0, 15.0, 22.0], "wrong product");
    println!("cuBLAS squared our matrix: {square:?}");
    Ok(())
}
