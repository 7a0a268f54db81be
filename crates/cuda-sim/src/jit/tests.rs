//! The PTX that each driver takes.

#[test]
fn each_driver_knows_the_ptx_of_its_release() {
    let drivers = [10_000, 11_040, 12_050, 12_060, 12_080, 13_000];
    assert_eq!(drivers.map(super::newest_ptx), [(6, 3), (7, 4), (8, 5), (8, 5), (8, 7), (9, 0)]);
}
