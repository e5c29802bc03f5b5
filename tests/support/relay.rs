use std::io::{Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

/// Forwards a loopback port as an SSH tunnel does, and can be made to swallow everything, as a cut cable does.
pub struct Relay {
    pub address: SocketAddr,
    is_cut: Arc<AtomicBool>,
    connections: Arc<AtomicUsize>,
}

impl Relay {
    pub fn to(target: SocketAddr) -> Self {
        Self::breaking_after(u64::MAX, target)
    }

    /// One that ends each connection once it has passed so many bytes either way.
    pub fn breaking_after(bytes: u64, target: SocketAddr) -> Self {
        Self::start(target, bytes, Duration::ZERO)
    }

    /// One that passes 1 Mbit/s each way.
    pub fn at_one_megabit(target: SocketAddr) -> Self {
        Self::start(target, u64::MAX, Duration::from_micros(8))
    }

    fn start(target: SocketAddr, bytes: u64, time_per_byte: Duration) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let relay = Self {
            address: listener.local_addr().unwrap(),
            is_cut: Arc::default(),
            connections: Arc::default(),
        };
        let (is_cut, connections) = (relay.is_cut.clone(), relay.connections.clone());
        thread::spawn(move || {
            for near in listener.incoming().flatten() {
                connections.fetch_add(1, Ordering::Relaxed);
                let Ok(far) = TcpStream::connect(target) else { return };
                forward(
                    near.try_clone().unwrap(),
                    far.try_clone().unwrap(),
                    bytes,
                    time_per_byte,
                    is_cut.clone(),
                );
                forward(far, near, bytes, time_per_byte, is_cut.clone());
            }
        });
        relay
    }

    /// How many it has been asked for.
    pub fn connections(&self) -> usize {
        self.connections.load(Ordering::Relaxed)
    }

    pub fn cut(&self) {
        self.is_cut.store(true, Ordering::Relaxed);
    }
}

fn forward(from: TcpStream, mut to: TcpStream, bytes: u64, time_per_byte: Duration, is_cut: Arc<AtomicBool>) {
    thread::spawn(move || {
        let (mut from, mut buffer) = (from.take(bytes), [0; 1 << 16]);
        while let Ok(length @ 1..) = from.read(&mut buffer) {
            if !is_cut.load(Ordering::Relaxed) && to.write_all(&buffer[..length]).is_err() {
                break;
            }
            thread::sleep(time_per_byte * length as u32);
        }
        _ = to.shutdown(if from.limit() == 0 {
            Shutdown::Both
        } else {
            Shutdown::Write
        });
    });
}
