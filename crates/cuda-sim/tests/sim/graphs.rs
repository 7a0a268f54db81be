//! Captured and hand-built graphs.

use crate::support::*;

fn memset(dst: CUdeviceptr, value: u32) -> CUDA_MEMSET_NODE_PARAMS {
    CUDA_MEMSET_NODE_PARAMS { dst, pitch: 0, value, elementSize: 4, width: 1, height: 1 }
}

fn add_memset(graph: CUgraph, word: CUdeviceptr, value: u32) -> CUgraphNode {
    ok!(cuGraphAddMemsetNode(_, graph, null(), 0, &memset(word, value), null_mut()))
}

#[test]
fn a_capture_runs_nothing_and_each_replay_runs_all_of_its_branches() {
    clean(|| {
        let (next, words, [origin, fork]) = (Next::load(), zeroed(3), [stream(), stream()]);
        let graph = capture(origin, || {
            next.launch(words, words, 1, origin);
            order(origin, fork);
            next.launch(words + 4, words, 1, origin);
            next.launch(words + 8, words, 1, fork);
            order(fork, origin);
        });
        ok!(cuCtxSynchronize());
        assert_eq!(read(words, 3), [0; 3]);
        let executable = ok!(cuGraphInstantiateWithFlags(_, graph, 0));
        ok!(cuGraphDestroy(graph));
        // Launches of one executable graph are ordered, whatever their streams.
        for stream in [origin, fork, origin] {
            ok!(cuGraphLaunch(executable, stream));
        }
        ok!(cuGraphExecDestroy(executable));
        ok!(cuStreamSynchronize(origin));
        assert_eq!(read(words, 3), [3, 4, 4]);
    });
}

#[test]
fn branches_that_write_one_word_race() {
    let messages = under_seeds("all", || {
        let (word, graph) = (zeroed(1), ok!(cuGraphCreate(_, 0)));
        for value in [1, 2] {
            add_memset(graph, word, value);
        }
        let executable = ok!(cuGraphInstantiateWithFlags(_, graph, 0));
        ok!(cuGraphLaunch(executable, stream()));
        fails!(CUDA_ERROR_LAUNCH_FAILED, cuCtxSynchronize());
    });
    messages.iter().for_each(|it| assert_has(it, &["race between branches of a graph"]));
}

#[test]
fn a_change_reaches_only_the_later_launches_of_its_own_graph() {
    clean(|| {
        let (words, graph) = (zeroed(3), ok!(cuGraphCreate(_, 0)));
        let launch = |executable| ok!(cuGraphLaunch(executable, null_mut()));
        let node = add_memset(graph, words, 1);
        let executable = ok!(cuGraphInstantiateWithFlags(_, graph, 0));
        let clone = ok!(cuGraphClone(_, graph));
        ok!(cuGraphMemsetNodeSetParams(node, &memset(words + 8, 3)));
        launch(executable);
        ok!(cuGraphExecMemsetNodeSetParams(executable, node, &memset(words + 4, 2), null_mut()));
        launch(executable);
        assert_eq!(read(words, 3), [1, 2, 0]);

        for (source, expected) in [(graph, [0, 0, 3]), (clone, [1, 0, 0])] {
            ok!(cuMemsetD32_v2(words, 0, 3));
            ok!(cuGraphExecUpdate(executable, source, null_mut(), null_mut()));
            launch(executable);
            assert_eq!(read(words, 3), expected);
        }
    });
}

#[test]
fn a_node_keeps_its_kind() {
    on_device(&[], || {
        let (word, [empty, full]) = (zeroed(1), [(); 2].map(|()| ok!(cuGraphCreate(_, 0))));
        let node = ok!(cuGraphAddEmptyNode(_, empty, null(), 0));
        let other = add_memset(full, word, 1);
        fails!(CUDA_ERROR_INVALID_VALUE, cuGraphMemsetNodeSetParams(node, &memset(word, 1)));
        let executable = ok!(cuGraphInstantiateWithFlags(_, empty, 0));
        let (mut blamed, mut why) = (null_mut(), 0);
        fails!(
            CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE,
            cuGraphExecUpdate(executable, full, &mut blamed, &mut why)
        );
        assert_eq!((blamed, why), (other, 3));
    });
}

#[test]
fn a_graph_lists_its_nodes_and_their_neighbours() {
    on_device(&[], || {
        let graph = ok!(cuGraphCreate(_, 0));
        let add =
            |after: &[CUgraphNode]| ok!(cuGraphAddEmptyNode(_, graph, after.as_ptr(), after.len()));
        let (a, b) = (add(&[]), add(&[]));
        let c = add(&[a, b]);
        macro_rules! listed {
            ($call:ident($of:expr)) => {{
                let (mut nodes, mut count) = ([null_mut(); 4], 4);
                ok!($call($of, nodes.as_mut_ptr(), &mut count));
                nodes[..count].to_vec()
            }};
        }
        assert_eq!(listed!(cuGraphGetNodes(graph)), [a, b, c]);
        assert_eq!(listed!(cuGraphGetRootNodes(graph)), [a, b]);
        assert_eq!(listed!(cuGraphNodeGetDependencies(c)), [a, b]);
        assert_eq!(listed!(cuGraphNodeGetDependentNodes(b)), [c]);
    });
}
