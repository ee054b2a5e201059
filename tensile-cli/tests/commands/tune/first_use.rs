//! Programs that tune at first use, on the stand-in runtime.

use std::process::Stdio;

use tensile_core::winners::KeptWinner;
use tensile_rt::{DataType, ElementTypes, Library, Problem, Transpose};

use super::app::{CALLS, folder, kernels, shell};
use super::workdir::Workdir;
use crate::folder::{assert_has, printed, succeeds};

fn built() -> Workdir {
    let dir = folder();
    succeeds(&mut shell(&dir, "tensile build --only-types s app.tensile"));
    dir
}

fn winners(dir: &Workdir) -> Vec<KeptWinner> {
    let bytes = std::fs::read(dir.path("winners.txt")).unwrap();
    bytes
        .split(|&x| x == b'\n')
        .filter_map(KeptWinner::parse)
        .collect()
}

#[test]
fn processes_share_one_file_and_a_later_one_times_nothing() {
    let dir = built();
    let start = |_| {
        let mut shell = shell(&dir, "TENSILE_LOG=calls.log ./app --tune");
        shell.stdout(Stdio::piped()).spawn().unwrap()
    };
    let outputs = [(); 3]
        .map(start)
        .map(|x| printed(&x.wait_with_output().unwrap()));
    let winners = winners(&dir);
    assert_eq!(winners.len(), CALLS.len());
    let kept = Vec::from_iter(winners.iter().map(|x| x.kernel.split('/').next().unwrap()));
    outputs
        .iter()
        .for_each(|output| assert_eq!(kernels(output), kept));
    assert!(winners.iter().all(|x| x.nanoseconds[1] <= x.nanoseconds[0]));
    // The timings are not the program's calls.
    assert_eq!(
        dir.read("calls.log").matches("64,48,40").count() as u64,
        3 * CALLS[0][3]
    );

    let said = succeeds(&mut shell(&dir, "TENSILE_SIM_TRACE=1 ./app --tune"));
    let calls: u64 = CALLS.iter().map(|call| call[3]).sum();
    assert!(said.matches("launch Cijk").count() as u64 <= 2 * calls);
    assert_eq!(kernels(&said), kept);
    assert_eq!(self::winners(&dir), winners);
}

#[test]
fn only_a_whole_line_for_this_card_and_library_decides() {
    let dir = built();
    let usual = succeeds(&mut shell(&dir, "./app --tune"));
    let (usual, mut lines) = (kernels(&usual), winners(&dir));
    let problem = Problem::gemm(
        ElementTypes::uniform(DataType::F32),
        Transpose::Yes,
        Transpose::No,
        64,
        48,
        40,
    );
    let library = Library::open(dir.path("app.tensile")).unwrap();
    let fitting = library
        .fitting(&"gfx906,cus=64".parse().unwrap(), &problem)
        .unwrap();
    let odd = fitting
        .iter()
        .find(|x| x.name() != usual[0])
        .unwrap()
        .name();
    let first = KeptWinner {
        kernel: format!("{odd}/1"),
        ..lines.remove(0)
    };
    let rest: String = lines.iter().map(|line| format!("{line}\n")).collect();

    let mut others = [first.clone(), first.clone(), first.clone()];
    (others[0].library, others[1].card.1, others[2].kernel) = (1, 60, "gone/1".into());
    let (whole, cut) = (first.to_string(), first.to_string().len() - 3);
    let misses = format!(
        "{}\n{}\n\0\u{1}junk\n{}",
        others[0],
        others[1],
        &whole[..cut]
    );
    dir.write("winners.txt", &(rest.clone() + &misses));
    assert_eq!(kernels(&succeeds(&mut shell(&dir, "./app --tune"))), usual);
    assert_eq!(winners(&dir).len(), CALLS.len() + 2);

    dir.write("winners.txt", &format!("{rest}{whole}\r\n"));
    assert_eq!(kernels(&succeeds(&mut shell(&dir, "./app --tune")))[0], odd);
    assert_ne!(kernels(&succeeds(&mut shell(&dir, "./app")))[0], odd);

    dir.write("winners.txt", &format!("{whole}\n{}\njunk\n", others[2]));
    let said = succeeds(&mut shell(
        &dir,
        "tensile build --only-types s --winners winners.txt app.tensile; ./app",
    ));
    assert_eq!(kernels(&said)[0], odd);
    assert_has(&said, "1 lines are damaged");
    assert_has(&said, "1 lines name a kernel that this library lacks");
    dir.fails(
        "build --target gfx906 --for rocblas --winners winners.txt out",
        &["use `tensile tune`"],
    );
}
