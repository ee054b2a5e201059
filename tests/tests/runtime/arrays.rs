//! Views and copies of typed arrays agree with `ndarray`, and refuse what lies outside them.

use fastrand::Rng;
use ndarray::{ArrayD, NewAxis, Order, s};
use tensile_rt::{Device, Error, Mistake, Stream};

use crate::logic::sim;
use crate::random_views::{TestElement, TwinView};

/// Returns a stream of the simulator, or of the device that `RANDOM_PRODUCTS` names.
fn stream() -> Stream {
    let setting = std::env::var("RANDOM_PRODUCTS").unwrap_or_default();
    let device = Device::open(setting.split(',').nth(2).unwrap_or("sim:gfx1100"));
    device.unwrap().stream().unwrap()
}

#[track_caller]
pub fn mistake<T>(result: Result<T, Error>) -> Mistake {
    match result {
        Err(Error::InvalidCall(reason)) => reason.cause,
        other => panic!("it is no invalid call: {:?}", other.err()),
    }
}

#[test]
fn random_views_are_read_written_copied_and_reshaped() {
    let (stream, rng) = (stream(), &mut Rng::with_seed(1));
    let mut reshaped = 0;
    for _ in 0..400 {
        let shape = Vec::from_iter(
            (0..rng.usize(1..=4)).map(|_| rng.usize(1..=5) * usize::from(rng.u8(..30) > 0)),
        );
        let source = TwinView::<f32>::strided(&stream, &shape, false, rng);
        let (view, expected) = (source.view(), source.on_host().mapv(f32::narrow));
        let case = format!("{view:?}");
        assert_eq!(stream.download_array(view).unwrap(), expected, "{case}");

        let wider = [&[2], &shape[..]].concat();
        let repeated = stream.download_array(view.broadcast(&wider).unwrap());
        assert_eq!(
            repeated.unwrap(),
            expected.broadcast(&wider[..]).unwrap(),
            "{case}"
        );
        let mut target = TwinView::<f32>::strided(&stream, &wider, false, rng);
        stream.copy(view, target.view_mut()).unwrap();
        target.on_host_mut().assign(&source.on_host());
        target.assert_same(0.0, &case);

        let mut target = TwinView::<f32>::strided(&stream, &shape, false, rng);
        stream
            .write(&Vec::from_iter(expected.iter().copied()), target.view_mut())
            .unwrap();
        target.on_host_mut().assign(&source.on_host());
        target.assert_same(0.0, &case);

        let mut other = shape.clone();
        rng.shuffle(&mut other);
        let host = source.on_host();
        let host = host.to_shape((&other[..], Order::RowMajor)).unwrap();
        match view.reshape(&other) {
            Ok(view) => assert_eq!(
                stream.download_array(view).unwrap(),
                host.mapv(f32::narrow),
                "{case} as {other:?}"
            ),
            refused => assert!(
                mistake(refused) == Mistake::Layout && !host.is_view(),
                "{case} as {other:?}"
            ),
        }
        reshaped += usize::from(other != shape && host.is_view());
    }
    assert!(reshaped > 20, "{reshaped}");
}

#[test]
fn slices_and_uploads_follow_ndarray() {
    let stream = stream();
    let host = ArrayD::from_shape_vec(&[3, 4, 5][..], Vec::from_iter(0..60)).unwrap();
    let array = stream.upload_array(&host).unwrap();
    let slices = s![..-1, -1, NewAxis, ..;2];
    let found = stream.download_array(array.view().slice_by(slices).unwrap());
    assert_eq!(found.unwrap(), host.slice(slices).into_dyn());
    let backwards = host.slice(s![..;-1, 1, ..]);
    let uploaded = stream.upload_array(&backwards).unwrap();
    assert_eq!(
        stream.download_array(&uploaded).unwrap(),
        backwards.into_dyn()
    );

    let [even, odd] = [0, 2].map(|at| array.view().select(0, at).unwrap().t());
    let both = stream
        .download_array(&stream.interleave(even, odd).unwrap())
        .unwrap();
    assert_eq!(both.slice(s![..;2, ..]), host.slice(s![0, .., ..]).t());
    assert_eq!(both.slice(s![1..;2, ..]), host.slice(s![2, .., ..]).t());
}

#[test]
fn a_view_cannot_leave_its_array() {
    use Mistake::*;
    let stream = stream();
    let mut array = stream.zeros::<f32>([3, 4]).unwrap();
    let view = array.view();
    let refusals = [
        (view.slice(1, 2..5), OutOfBounds),
        (view.slice(2, ..), OutOfBounds),
        (view.slice(0, ..=usize::MAX), OutOfBounds),
        (view.select(0, 3), OutOfBounds),
        (view.insert_axis(3), OutOfBounds),
        (view.step_by(0, 0), Shape),
        (view.permute([0, 0]), Shape),
        (view.permute([1]), Shape),
        (view.reshape([5, 2]), Shape),
        (view.t().reshape([12]), Layout),
        (view.reshape([1, 1, 1, 1, 1, 3, 4]), TooLarge),
        (view.broadcast([6, 4]), Shape),
        (view.broadcast([usize::MAX, 3, 4]), TooLarge),
        (view.strided([3, 4], [4, 2]), OutOfBounds),
        (view.strided([2, 2], [usize::MAX, 1]), OutOfBounds),
        (view.t().strided([2], [1]), Layout),
        (view.slice_by(s![..;-1, ..]), Layout),
        (view.slice_by(s![-4, ..]), OutOfBounds),
        (view.slice_by(s![..]), Shape),
    ];
    for (nth, (result, cause)) in refusals.into_iter().enumerate() {
        assert_eq!(mistake(result), cause, "{nth}");
    }
    assert_eq!(view.step_by(1, usize::MAX).unwrap().shape(), [3, 1]);
    assert_eq!(view.strided([3, 4], [2, 1]).unwrap().strides(), [2, 1]);
    assert_eq!(mistake(array.view_mut().strided([3, 4], [2, 1])), Layout);
    assert_eq!(mistake(stream.upload(&[1f32; 5], [2, 3])), Shape);
    assert_eq!(mistake(stream.write(&[1.0; 13], &mut array)), Shape);
    assert_eq!(mistake(stream.read(&array, &mut [0.0; 11])), Shape);
    assert_eq!(mistake(stream.interleave(&array, array.t())), Shape);
    assert_eq!(mistake(stream.zeros::<f64>([1 << 40, 1 << 40])), TooLarge);
    assert_eq!(
        mistake(sim("gfx1100").default_stream().download(&array)),
        WrongDevice
    );
    assert_eq!(array.to_vec().unwrap(), [0.0; 12]);
}

#[test]
fn events_order_two_streams() {
    let first = stream();
    let second = first.device().stream().unwrap();
    let source = first.upload(&vec![7i32; 1 << 20], [1 << 20]).unwrap();
    let mut shared = first.zeros([1 << 20]).unwrap();
    second.copy(&source, &mut shared).unwrap();
    let copied = second.record().unwrap();
    first.wait(&copied).unwrap();
    assert!(first.download(&shared).unwrap().iter().all(|&x| x == 7));
    assert!(copied.is_reached().unwrap());
    assert_eq!(
        mistake(sim("gfx1100").default_stream().wait(&copied)),
        Mistake::WrongDevice
    );
}
