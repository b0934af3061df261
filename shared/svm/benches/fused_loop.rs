//! The fused loop on one core, beside that core's dot-product peak: `cargo bench -p psrsm-svm`.

use std::time::Duration;

use svm::Isa;
use svm::speed::{TIMED_WIDTH, dot_product_peak, fused_loop_rate};

fn main() -> Result<(), rayon::ThreadPoolBuildError> {
    rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .build_global()?;
    let period = Duration::from_secs(1);
    let cpuinfo = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    // A virtual machine's model name may be as vague as "AMD EPYC".
    let keys = ["cpu family", "model", "CPU implementer", "CPU part"];
    for line in cpuinfo.lines().take_while(|line| !line.is_empty()) {
        if keys.iter().any(|key| line.starts_with(key)) {
            println!("{}", line.replace('\t', ""));
        }
    }
    println!("\nG kernel values a second, {TIMED_WIDTH} features\n");
    println!(
        "| Instruction set | Rows x columns | Fused loop | Peak | Share |\n|---|---|---|---|---|"
    );
    for isa in Isa::available().filter(|isa| isa.to_string() != "scalar") {
        let peak = dot_product_peak(isa, period) / 1e9;
        // A round of a large training, and a batch of predictions.
        for (rows, columns) in [(200_000, 136), (8192, 2048)] {
            let fused = fused_loop_rate(isa, rows, columns, period) / 1e9;
            let share = 100.0 * fused / peak;
            println!("| {isa} | {rows} x {columns} | {fused:.2} | {peak:.2} | {share:.0}% |");
        }
    }
    Ok(())
}
