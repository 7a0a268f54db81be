//! The entry points that are served by another's function in `api`, with its arguments rearranged.

/// Defines `dispatch!(name, call, (arguments), { code })`, which is the row's call for these names
/// and else the code. A row whose `if` is false gives `CUDA_ERROR_INVALID_VALUE`.
macro_rules! variants {
    ($($name:ident $names:tt => $function:ident$(::<$type:ty>)?($($value:expr),*) $(if $valid:expr)?;)*) => {
        macro_rules! dispatch {
            $(($name, $call:ident, $arguments:tt, $code:tt) => {{
                let $names = $arguments;
                $(crate::args::valid($valid)?;)?
                all::$function$(::<$type>)?($call, $(FromRaw::from_raw($value)?),*)
            }};)*
            ($other:ident, $call:ident, $arguments:tt, $code:tt) => { $code };
        }
        pub(crate) use dispatch;
    };
}

variants! {
    // First versions, which programs get when they look a function up by its plain name.
    cuCtxDestroy(context) => cuCtxDestroy_v2(context);
    cuCtxPopCurrent(context) => cuCtxPopCurrent_v2(context);
    cuCtxPushCurrent(context) => cuCtxPushCurrent_v2(context);
    cuDevicePrimaryCtxRelease(device) => cuDevicePrimaryCtxRelease_v2(device);
    cuDevicePrimaryCtxReset(device) => cuDevicePrimaryCtxReset_v2(device);
    cuDevicePrimaryCtxSetFlags(device, flags) => cuDevicePrimaryCtxSetFlags_v2(device, flags);
    cuEventDestroy(event) => cuEventDestroy_v2(event);
    cuGraphInstantiate(out, graph, node, log, room) => cuGraphInstantiate_v2(out, graph, node, log, room);
    cuStreamDestroy(stream) => cuStreamDestroy_v2(stream);

    // Other names for the same thing.
    cuDeviceGetUuid_v2(out, device) => cuDeviceGetUuid(out, device);
    cuEventElapsedTime_v2(out, start, end) => cuEventElapsedTime(out, start, end);
    cuMemcpy2DUnaligned_v2(params) => cuMemcpy2D_v2(params);
    cuProfilerStop() => cuProfilerStart();

    // Fewer arguments.
    cuCtxGetDevice(out) => cuCtxGetDevice_v2(out, NULL);
    cuCtxSynchronize() => cuCtxSynchronize_v2(NULL);
    cuEventRecord(event, stream) => cuEventRecordWithFlags(event, stream, 0);
    cuGraphAddDependencies(graph, from, to, n) => cuGraphAddDependencies_v2(graph, from, to, null(), n);
    cuGraphAddEmptyNode(out, graph, after, n) => add_node(out, graph, after, n, Work::Nothing);
    cuGraphGetEdges(graph, from, to, n) => cuGraphGetEdges_v2(graph, from, to, None, n);
    cuGraphNodeGetDependencies(node, out, n) => cuGraphNodeGetDependencies_v2(node, out, None, n);
    cuGraphNodeGetDependentNodes(node, out, n) => cuGraphNodeGetDependentNodes_v2(node, out, None, n);
    cuMemAllocHost_v2(out, size) => cuMemHostAlloc(out, size, 0);
    cuModuleLoadData(out, image) => cuModuleLoadDataEx(out, image, 0, null_mut(), null_mut());
    cuModuleLoadFatBinary(out, image) => cuModuleLoadDataEx(out, image, 0, null_mut(), null_mut());
    cuStreamCreate(out, flags) => cuStreamCreateWithPriority(out, flags, 0);
    cuStreamGetCtx(stream, out) => cuStreamGetCtx_v2(stream, out, None) if !out.is_null();
    cuStreamIsCapturing(stream, status)
        => cuStreamGetCaptureInfo_v3(stream, status, None, NULL, NULL, NULL, None);
    cuStreamGetCaptureInfo(stream, status, id)
        => cuStreamGetCaptureInfo_v3(stream, status, id, NULL, NULL, NULL, None);
    cuStreamGetCaptureInfo_v2(stream, status, id, graph, nodes, n)
        => cuStreamGetCaptureInfo_v3(stream, status, id, graph, nodes, NULL, n);

    // Further arguments, which change nothing here.
    cuLibraryLoadData(out, image, options, values, n, ..) => cuLibraryLoadData(out, image, options, values, n);
    cuLibraryLoadFromFile(out, path, options, values, n, ..) => cuLibraryLoadFromFile(out, path, options, values, n);
    cuLinkAddData_v2(link, kind, data, size, ..) => cuLinkAddData_v2(link, kind, data, size);
    cuLinkAddFile_v2(link, kind, path, ..) => cuLinkAddFile_v2(link, kind, path);
    cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(out, function, threads, shared, flags)
        => cuOccupancyMaxActiveBlocksPerMultiprocessor(out, function, threads, shared) if flags <= 1;
    cuOccupancyMaxPotentialBlockSizeWithFlags(grid, block, function, shared_for, shared, limit, flags)
        => cuOccupancyMaxPotentialBlockSize(grid, block, function, shared_for, shared, limit) if flags <= 1;

    cuLaunchKernel(function, gx, gy, gz, bx, by, bz, shared, stream, params, extra)
        => launch(function, [gx, gy, gz], [bx, by, bz], shared, stream, [params, extra], false);
    cuLaunchCooperativeKernel(function, gx, gy, gz, bx, by, bz, shared, stream, params)
        => launch(function, [gx, gy, gz], [bx, by, bz], shared, stream, [params, null_mut()], true);

    cuMemsetD8_v2(to, value, n) => memset::<u8>(to, 0, value, [n, 1], None);
    cuMemsetD8Async(to, value, n, stream) => memset::<u8>(to, 0, value, [n, 1], Some(stream));
    cuMemsetD2D8_v2(to, pitch, value, n, rows) => memset::<u8>(to, pitch, value, [n, rows], None);
    cuMemsetD2D8Async(to, pitch, value, n, rows, stream) => memset::<u8>(to, pitch, value, [n, rows], Some(stream));
    cuMemsetD16_v2(to, value, n) => memset::<u16>(to, 0, value, [n, 1], None);
    cuMemsetD16Async(to, value, n, stream) => memset::<u16>(to, 0, value, [n, 1], Some(stream));
    cuMemsetD2D16_v2(to, pitch, value, n, rows) => memset::<u16>(to, pitch, value, [n, rows], None);
    cuMemsetD2D16Async(to, pitch, value, n, rows, stream) => memset::<u16>(to, pitch, value, [n, rows], Some(stream));
    cuMemsetD32_v2(to, value, n) => memset::<u32>(to, 0, value, [n, 1], None);
    cuMemsetD32Async(to, value, n, stream) => memset::<u32>(to, 0, value, [n, 1], Some(stream));
    cuMemsetD2D32_v2(to, pitch, value, n, rows) => memset::<u32>(to, pitch, value, [n, rows], None);
    cuMemsetD2D32Async(to, pitch, value, n, rows, stream) => memset::<u32>(to, pitch, value, [n, rows], Some(stream));
}
