//! The entry points that are one expression each: most queries, and the variants of a function.
//!
//! An argument gets the type that its use needs, and `args` makes that from the table's type. So a
//! null place for a result is refused before the expression runs.

/// Defines `dispatch!(name, call, (arguments), { code })`, which is the row's expression for these
/// names and else the code. A row leaves out any last arguments that change nothing here.
macro_rules! short {
    ($call:ident: $($name:ident($($arg:ident),*) => $body:expr;)*) => {
        // A row that no entry point reaches is misspelt.
        #[deny(unused_macro_rules)]
        macro_rules! dispatch {
            $(($name, $own_call:ident, $arguments:tt, $code:tt) => {{
                let ($call, ($($arg,)* ..)) = ($own_call, $arguments);
                $(let $arg = FromRaw::from_raw($arg)?;)*
                $body
            }};)*
            ($other:ident, $own_call:ident, $arguments:tt, $code:tt) => { $code };
        }
        pub(crate) use dispatch;
    };
}

short! {
    call:

    // Devices.
    cuDriverGetVersion(out) => give(out, call.settings.driver_version as c_int);
    cuDeviceGetCount(out) => give(out, call.devices.len() as c_int);
    cuDeviceGetName(out, room, device) => call.device(device).and_then(|_| give_text(out, room, DEVICE_NAME));
    cuDeviceGetPCIBusId(out, room, device) => give_text(out, room, &pci_bus_id(call.device(device)?));
    cuDeviceGetUuid_v2(out, device) => cuDeviceGetUuid(call, out, device);
    cuDeviceTotalMem_v2(out, device) => give(out, call.device(device).and(Ok(call.settings.memory as usize))?);
    cuDeviceCanAccessPeer(out, device, peer)
        => give(out, call.can_reach(call.device(device)?, call.device(peer)?) as c_int);
    cuDeviceComputeCapability(major, minor, device) => {
        let number = call.device(device).and(Ok(call.settings.arch.number as c_int))?;
        give(major, number / 10).and(give(minor, number % 10))
    };
    // With no profiler attached, the real driver does nothing either.
    cuProfilerStart() => call.current().map(drop);
    cuProfilerStop() => call.current().map(drop);

    // Contexts.
    cuCtxCreate_v2(out, flags, device) => give(out, new_context(call, 0, flags, device)?);
    cuCtxCreate_v3(out, affinities, n, flags, device) => {
        let _: Handle = affinities;
        give(out, new_context(call, n, flags, device)?)
    };
    cuDevicePrimaryCtxGetState(device, flags, active) => {
        let device = &call.devices[call.device(device)?];
        give(flags, device.primary_flags).and(give(active, call.contexts.get(device.primary).is_ok() as c_int))
    };
    cuCtxGetCurrent(out) => give(out, call.thread().contexts.last().unwrap_or(&NULL).raw());
    cuCtxGetDevice(out) => give(out, call.context_or_current(NULL)?.device as CUdevice);
    cuCtxGetDevice_v2(out, context) => give(out, call.context_or_current(context)?.device as CUdevice);
    // A primary context keeps its handle when it is made anew, but not its legacy stream.
    cuCtxGetId(context, out) => give(out, call.context_or_current(context)?.legacy_stream.number());
    cuCtxGetApiVersion(context, out) => give(out, call.context_or_current(context).and(Ok(3020))?);
    cuCtxGetFlags(out) => give(out, call.context()?.flags);
    cuCtxGetLimit(out, which) => give(out, *limit(call, which)?);
    cuCtxGetCacheConfig(out) => give(out, call.context()?.cache_config);
    // Banks are four bytes wide, whatever was asked for.
    cuCtxGetSharedMemConfig(out) => give(out, call.current().and(Ok(1))?);
    cuCtxSetSharedMemConfig(config) => call.current().and(at_most(2, config));
    cuCtxGetStreamPriorityRange(least, greatest) => {
        call.current()?;
        Out::offer(least, *PRIORITIES.end()).and(Out::offer(greatest, *PRIORITIES.start()))
    };
    cuCtxSynchronize() => cuCtxSynchronize_v2(call, NULL);

    // Modules, libraries and the linker.
    cuModuleLoadData(out, image) => call.load_image(out, image_at(image)?, Options::NONE);
    cuModuleLoadFatBinary(out, image) => call.load_image(out, image_at(image)?, Options::NONE);
    cuModuleLoadDataEx(out, image, n, options, values)
        => call.load_image(out, image_at(image)?, Options::read(n, options, values)?);
    cuModuleGetFunctionCount(out, module) => give(out, call.modules.get(module)?.functions.len() as c_uint);
    cuModuleGetLoadingMode(out) => give(out, if call.settings.lazy_loading { 2 } else { 1 });
    cuLibraryLoadData(out, image, options, values, n)
        => call.load_library(out, image_at(image)?, Options::read(n, options, values)?);
    cuLibraryLoadFromFile(out, path, options, values, n)
        => call.load_library(out, &image_in_file(path)?, Options::read(n, options, values)?);
    cuLibraryGetModule(out, library) => give(out, call.library_module(library)?.raw());
    cuLibraryGetGlobal(address, size, library, name)
        => call.library_module(library).and_then(|it| cuModuleGetGlobal_v2(call, address, size, it, name));
    cuLinkAddData_v2(link, kind, data, size) => call.add_to_link(link, kind, array(<*mut c_void>::cast(data), size)?);
    cuLinkAddFile_v2(link, kind, path) => call.add_to_link(link, kind, &image_in_file(path)?);
    cuLinkDestroy(link) => call.links.remove(link).map(drop);

    // Functions and kernels.
    cuFuncLoad(function) => call.function(function).map(drop);
    cuFuncIsLoaded(out, function)
        => give(out, (call.functions.get(function)?.loaded || !call.settings.lazy_loading) as c_int);
    cuFuncGetModule(out, function) => give(out, call.function(function)?.module.raw());
    cuFuncGetName(out, function) => give(out, call.function(function)?.name.as_ptr());
    cuFuncGetParamInfo(function, index, offset, size)
        => parameter(&call.function(function)?.kernel, index, offset, size);
    // These two are preferences, which a GPU may ignore too.
    cuFuncSetCacheConfig(function, config) => call.function(function).and(at_most(3, config));
    cuFuncSetSharedMemConfig(function, config) => call.function(function).and(at_most(2, config));
    cuKernelGetFunction(out, kernel) => give(out, call.kernel_function(kernel)?.raw());
    cuKernelGetName(out, kernel) => give(out, call.library_kernels.get(kernel)?.name.as_ptr());
    cuKernelGetParamInfo(kernel, index, offset, size)
        => parameter(&call.library_kernels.get(kernel)?.kernel, index, offset, size);
    cuOccupancyMaxActiveBlocksPerMultiprocessor(out, function, threads, shared)
        => give(out, active_blocks(call, function, threads, shared)?);
    cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(out, function, threads, shared, flags)
        => at_most(1_u32, flags).and_then(|()| give(out, active_blocks(call, function, threads, shared)?));
    cuOccupancyMaxPotentialBlockSizeWithFlags(grid, block, function, shared_for, shared, limit, flags) => {
        at_most(1_u32, flags)?;
        cuOccupancyMaxPotentialBlockSize(call, grid, block, function, shared_for, shared, limit)
    };

    // Memory.
    cuMemGetInfo_v2(free, total) => {
        let device = call.context()?.device;
        Out::offer(free, call.free_bytes(device) as usize).and(Out::offer(total, call.settings.memory as usize))
    };
    cuMemAllocHost_v2(out, size) => cuMemHostAlloc(call, out, size, 0);
    cuMemFree_v2(address) => call.free(address, &[MemoryKind::Device, MemoryKind::Managed]);
    cuMemFreeHost(pointer) => call.free(<*mut c_void>::addr(pointer) as u64, &[MemoryKind::Pinned]);
    cuMemcpy2DUnaligned_v2(params) => cuMemcpy2D_v2(call, params);
    cuMemPrefetchAsync_v2(address, size, location, flags, stream) => {
        at_most(0_u32, flags)?;
        cuMemPrefetchAsync(call, address, size, processor(location)?, stream)
    };
    cuMemAdvise_v2(address, size, advice, location)
        => cuMemAdvise(call, address, size, advice, if names_processor(advice) { processor(location)? } else { CPU });
    cuDeviceGetDefaultMemPool(out, device) => give(out, call.device_with_pools(device)?.default_pool.raw());
    cuDeviceGetMemPool(out, device) => give(out, call.device_with_pools(device)?.current_pool.raw());
    cuMemAllocAsync(out, size, stream)
        => call.pool_of(stream).and_then(|pool| cuMemAllocFromPoolAsync(call, out, size, pool, stream));

    cuMemsetD8_v2(to, value, n) => memset::<u8>(call, to, 0, value, [n, 1], None);
    cuMemsetD16_v2(to, value, n) => memset::<u16>(call, to, 0, value, [n, 1], None);
    cuMemsetD32_v2(to, value, n) => memset::<u32>(call, to, 0, value, [n, 1], None);
    cuMemsetD8Async(to, value, n, on) => memset::<u8>(call, to, 0, value, [n, 1], Some(on));
    cuMemsetD16Async(to, value, n, on) => memset::<u16>(call, to, 0, value, [n, 1], Some(on));
    cuMemsetD32Async(to, value, n, on) => memset::<u32>(call, to, 0, value, [n, 1], Some(on));
    cuMemsetD2D8_v2(to, pitch, value, n, rows) => memset::<u8>(call, to, pitch, value, [n, rows], None);
    cuMemsetD2D16_v2(to, pitch, value, n, rows) => memset::<u16>(call, to, pitch, value, [n, rows], None);
    cuMemsetD2D32_v2(to, pitch, value, n, rows) => memset::<u32>(call, to, pitch, value, [n, rows], None);
    cuMemsetD2D8Async(to, pitch, value, n, rows, on) => memset::<u8>(call, to, pitch, value, [n, rows], Some(on));
    cuMemsetD2D16Async(to, pitch, value, n, rows, on) => memset::<u16>(call, to, pitch, value, [n, rows], Some(on));
    cuMemsetD2D32Async(to, pitch, value, n, rows, on) => memset::<u32>(call, to, pitch, value, [n, rows], Some(on));

    // Streams and events.
    cuStreamCreate(out, flags) => cuStreamCreateWithPriority(call, out, flags, 0);
    cuStreamSynchronize(stream) => call.pending(stream).and_then(|work| call.synchronize(&work));
    cuStreamQuery(stream) => call.pending(stream).and_then(|work| call.poll(&work));
    cuStreamGetFlags(stream, out) => give(out, call.stream_state(stream)?.flags);
    cuStreamGetPriority(stream, out) => give(out, call.stream_state(stream)?.priority);
    cuStreamGetId(stream, out) => give(out, call.stream(stream)?.number());
    cuStreamGetDevice(stream, out) => give(out, call.device_of(stream)? as CUdevice);
    cuStreamGetCtx(stream, out) => give(out, call.stream_state(stream)?.context.raw());
    cuStreamGetCtx_v2(stream, context, green)
        => Out::offer(context, call.stream_state(stream)?.context.raw()).and(Out::offer(green, NULL.raw()));
    cuStreamIsCapturing(stream, status)
        => cuStreamGetCaptureInfo_v3(call, stream, status, None, NULL, NULL, NULL, None);
    cuStreamGetCaptureInfo(stream, status, id)
        => cuStreamGetCaptureInfo_v3(call, stream, status, id, NULL, NULL, NULL, None);
    cuStreamGetCaptureInfo_v2(stream, status, id, graph, nodes, n)
        => cuStreamGetCaptureInfo_v3(call, stream, status, id, graph, nodes, NULL, n);
    cuEventRecord(event, stream) => cuEventRecordWithFlags(call, event, stream, 0);
    cuEventSynchronize(event) => call.recorded_work(event).and_then(|work| call.synchronize(&work));
    cuEventQuery(event) => call.recorded_work(event).and_then(|work| call.poll(&work));
    cuEventElapsedTime_v2(out, start, end) => cuEventElapsedTime(call, out, start, end);

    // Launches.
    cuLaunchKernel(function, gx, gy, gz, bx, by, bz, shared, stream, params, extra) => {
        let (grid, block) = ([gx, gy, gz], [bx, by, bz]);
        launch(call, CUDA_KERNEL_NODE_PARAMS { function, grid, block, shared, params, extra }, stream, false)
    };
    cuLaunchCooperativeKernel(function, gx, gy, gz, bx, by, bz, shared, stream, params) => {
        let (grid, block, extra) = ([gx, gy, gz], [bx, by, bz], null_mut());
        launch(call, CUDA_KERNEL_NODE_PARAMS { function, grid, block, shared, params, extra }, stream, true)
    };
    cuLaunchHostFunc(stream, function, data)
        => call.submit(stream, Work::Host(HostFunction::plain(function, data)?)).map(drop);

    // Graphs.
    cuGraphCreate(out, flags)
        => at_most(0_u32, flags).and_then(|()| give(out, call.graphs.add(Graph::default()).raw()));
    cuGraphDestroy(graph) => valid(call.graphs.remove(graph).is_ok());
    cuGraphUpload(executable, stream) => call.stream(stream).and_then(|_| call.executable(executable).map(drop));
    cuGraphAddDependencies(graph, from, to, n) => cuGraphAddDependencies_v2(call, graph, from, to, null(), n);
    cuGraphAddEmptyNode(out, graph, after, n) => add_node(call, out, graph, after, n, Work::Nothing);
    cuGraphGetEdges(graph, from, to, n) => cuGraphGetEdges_v2(call, graph, from, to, None, n);
    cuGraphGetNodes(graph, out, n) => list_nodes(call.graph(graph)?.nodes.iter(), out, None, n);
    cuGraphGetRootNodes(graph, out, n) => list_nodes(call.graph(graph)?.roots(), out, None, n);
    cuGraphNodeGetDependencies(node, out, n) => list_nodes(call.before(node)?, out, None, n);
    cuGraphNodeGetDependencies_v2(node, out, data, n) => list_nodes(call.before(node)?, out, data, n);
    cuGraphNodeGetDependentNodes(node, out, n) => list_nodes(call.after(node)?, out, None, n);
    cuGraphNodeGetDependentNodes_v2(node, out, data, n) => list_nodes(call.after(node)?, out, data, n);

    // First versions, which programs get when they look a function up by its plain name.
    cuCtxDestroy(context) => cuCtxDestroy_v2(call, context);
    cuCtxPopCurrent(context) => cuCtxPopCurrent_v2(call, context);
    cuCtxPushCurrent(context) => cuCtxPushCurrent_v2(call, context);
    cuDevicePrimaryCtxRelease(device) => cuDevicePrimaryCtxRelease_v2(call, device);
    cuDevicePrimaryCtxReset(device) => cuDevicePrimaryCtxReset_v2(call, device);
    cuDevicePrimaryCtxSetFlags(device, flags) => cuDevicePrimaryCtxSetFlags_v2(call, device, flags);
    cuEventDestroy(event) => cuEventDestroy_v2(call, event);
    cuGraphInstantiate(out, graph, node, log, room) => cuGraphInstantiate_v2(call, out, graph, node, log, room);
    cuStreamDestroy(stream) => cuStreamDestroy_v2(call, stream);
}
