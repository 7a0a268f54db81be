use super::*;

#[test]
fn folders_give_valid_names() {
    let packages = ["cust", "cust-app", "kernels-gpu"].map(String::from).into();
    for (folder, name) in [
        ("saxpy", "saxpy"),
        ("ray_tracer-2", "ray_tracer-2"),
        (" My \"GPU\" Project's $(x)\n", "my-gpu-project-s-x"),
        ("__a__b_", "a-b"),
        ("v1.2", "v1-2"),
        ("3d", "app-3d"),
        ("Données²", "données"),
        ("Self", "self-app"),
        ("build", "build-app"),
        ("kernels_gpu", "kernels_gpu-app"),
        ("cust", "cust-app-app"),
    ] {
        assert_eq!(avoiding(&from_folder(folder).unwrap(), &packages), name);
    }
}
