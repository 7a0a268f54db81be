//! `host add` on files. The formats themselves are tested in `crates/array-files`.

use std::fmt::Debug;
use std::ops::Add;

use array_files::{Source, Value};
use fastrand::Rng;

use crate::support::{Folder, Test, assert_sum, awkward_value};

#[test]
fn two_large_files_add_bit_for_bit_in_both_float_types() {
    fn check<T: Value + Add<Output = T> + Debug>(dtype: &str, value: fn(&mut Rng) -> T) {
        let (folder, mut rng, len) = (Folder::new(), Rng::with_seed(7), 4096 * 4096);
        let [a, b] = [(); 2].map(|()| Vec::from_iter((0..len).map(|_| value(&mut rng))));
        folder.write(&format!("a.{dtype}"), bytemuck::cast_slice(&a));
        folder.write(&format!("b.{dtype}"), bytemuck::cast_slice(&b));
        let command = format!("add a.{dtype} b.{dtype} -o c.{dtype} --shape 4096x4096 --json");
        let object = folder.run(&command).passed().json();
        let how = ["dtype", "kernel", "mode"].map(|it| &object[it]);
        assert_eq!(how, [dtype, "tuned", "overlapped"]);
        assert_eq!(object["bytes_to_device"], 2 * size_of_val(&*a));
        assert_eq!(object["bytes_to_host"], size_of_val(&*a));
        let sum = std::fs::read(folder.path(format!("c.{dtype}"))).expect("an output file");
        assert_sum(&a, &b, &bytemuck::pod_collect_to_vec(&sum), dtype);
    }
    check("f32", awkward_value);
    check("f64", |rng| rng.f64() - 0.5);
}

#[test]
fn formats_mix_and_the_output_keeps_the_shape() -> Test {
    let values = [1.0, 2.0, 3.0, 40.0, 50.0, 60.0];
    let folder = Folder::with_raw("a.f32", &values);
    for (name, dtype) in [("b.PNG", "u8"), ("b.npy", "f32"), ("b.tiff", "f32")] {
        folder.save(name, "2x3", dtype, &values)?;
    }
    for (command, output) in [
        ("b.PNG b.npy -o c.tif --kernel textbook", "c.tif"),
        ("b.tiff b.PNG -o c.png --mode managed", "c.png"),
        ("a.f32 b.npy --shape 2x3 -o b.npy --mode overlapped --chunk 4 --verify", "b.npy"),
    ] {
        folder.run(&format!("add {command}")).passed();
        let (mut sum, mut found) = (Source::open(&folder.path(output), None)?, [0.0; 6]);
        sum.read(&mut found)?;
        assert_eq!((sum.shape().dims(), found), (&[2, 3][..], values.map(|x| 2.0 * x)));
    }
    Ok(())
}

#[test]
fn empty_files_add_with_no_launch() {
    let folder = Folder::with_raw("a.raw", &[]);
    for mode in ["auto", "blocking", "pinned", "managed", "overlapped"] {
        let object = folder.run(&format!("add a.raw a.raw -o c.raw --mode {mode} --json"));
        assert_eq!(object.passed().json()["launches"], 0);
        assert!(folder.read_raw("c.raw").is_empty());
    }
}

#[test]
fn bad_input_is_named_and_leaves_the_old_output_whole() {
    let folder = Folder::with_raw("two.f32", &[1.0; 2]);
    folder.write_raw("three.f32", &[1.0; 3]);
    folder.write("cut.npy", b"\x93NUMPY\x01");
    folder.write_raw("out.f32", &[42.0]);
    let before = folder.list();
    for (args, parts) in [
        ("two.f32 three.f32", ["cannot add two.f32 and three.f32", "shapes differ: 2 and 3"]),
        ("two.f32 gone.f32", ["gone.f32", "No such file"]),
        ("cut.npy two.f32", ["cut.npy", "error"]),
        ("two.f32 two.f32 --shape 2x2", ["two.f32", "2×2"]),
        ("two.f32 two.f32 --trace two.f32", ["trace", "overwrite two.f32"]),
        ("two.f32 two.f32 --trace no/t.json", ["no/t.json", "folder"]),
    ] {
        let run = folder.run(&format!("add {args} -o out.f32")).failed(1, &parts);
        assert_eq!((run.stdout.as_str(), folder.list()), ("", before.clone()));
        assert_eq!(folder.read_raw("out.f32"), [42.0]);
    }
}

#[cfg(target_os = "linux")]
mod large {
    use std::fs::{self, File};
    use std::os::unix::{fs::FileExt, process::CommandExt};
    use std::process::{Child, Command, Stdio};
    use std::thread::sleep;
    use std::time::Duration;

    use crate::support::{Folder, Run, Test};

    const SIZE: u64 = 160 << 20;
    const MARKS: [u64; 3] = [0, SIZE / 2 + 4, SIZE - 4];

    /// Starts adding two sparse 160 MiB files on a device of a tenth of that.
    fn start(folder: &Folder, options: &str) -> anyhow::Result<Child> {
        for (name, value) in [("a.bin", 1_u32), ("b.bin", 2)] {
            let file = File::create(folder.path(name))?;
            MARKS.iter().try_for_each(|&at| file.write_all_at(&value.to_le_bytes(), at))?;
        }
        let mut command =
            folder.command(&format!("add a.bin b.bin -o c.bin --verify --backend sim {options}"));
        command.env("CUDA_SIM_MEMORY", (SIZE / 10).to_string()).env("CUDA_SIM_CHECKS", "bounds");
        // A test run in the background inherits an ignored SIGINT, which the program would respect.
        // SAFETY: `signal` may be called after a fork, and the default action involves no handler.
        unsafe {
            command.pre_exec(|| {
                libc::signal(libc::SIGINT, libc::SIG_DFL);
                Ok(())
            })
        };
        Ok(command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?)
    }

    #[test]
    fn files_ten_times_the_device_add_in_little_memory() -> Test {
        ["", "--dtype f64 --out-dtype f64"].into_iter().try_for_each(add_in_little_memory)
    }

    /// The marks are subnormal in both float types, so their bits add as integers do.
    fn add_in_little_memory(options: &str) -> Test {
        let folder = Folder::new();
        let (mut child, mut peak_kib) = (start(&folder, options)?, 0);
        while child.try_wait()?.is_none() {
            let status = fs::read_to_string(format!("/proc/{}/status", child.id()))?;
            if let Some(line) = status.lines().find_map(|line| line.strip_prefix("VmHWM:")) {
                peak_kib = line.trim_end_matches("kB").trim().parse()?;
            }
            sleep(Duration::from_millis(5));
        }
        Run::from(child.wait_with_output()?).passed();
        assert!((1..SIZE / 2 / 1024).contains(&peak_kib), "{peak_kib} KiB");

        let (sum, mut bytes) = (File::open(folder.path("c.bin"))?, [0; 4]);
        assert_eq!(sum.metadata()?.len(), SIZE);
        for at in MARKS {
            sum.read_exact_at(&mut bytes, at)?;
            assert_eq!(u32::from_le_bytes(bytes), 3);
        }
        Ok(())
    }

    #[test]
    fn ctrl_c_leaves_no_partial_output() -> Test {
        let folder = Folder::new();
        let mut child = start(&folder, "")?;
        while folder.list().len() < 3 && child.try_wait()?.is_none() {
            sleep(Duration::from_millis(1));
        }
        Command::new("sh").args(["-c", "kill -INT $0", &child.id().to_string()]).status()?;
        assert!(!child.wait()?.success());
        assert_eq!(folder.list(), ["a.bin", "b.bin"]);
        Ok(())
    }
}
