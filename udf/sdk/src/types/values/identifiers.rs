//! IP addresses and UUIDs.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use crate::types::sql_type::Type;

const IPV6: Type = Type::plain::<[u8; 16]>("IPv6");

stored_as!(Ipv4Addr: u32 = Type::plain::<u32>("IPv4"), Self::from_bits, Self::to_bits);
stored_as!(Ipv6Addr: [u8; 16] = IPV6, Self::from, |address| address.octets());

// An IPv6 column holds an IPv4 address as ::ffff:a.b.c.d.
stored_as!(IpAddr: Ipv6Addr = IPV6, |address| address.to_canonical(), |address| match address {
    IpAddr::V4(address) => address.to_ipv6_mapped(),
    IpAddr::V6(address) => address,
});

// Stored as two little-endian halves, the high one first.
#[cfg(feature = "uuid")]
stored_as!(
    uuid::Uuid: u128 = Type::plain::<u128>("UUID"),
    |halves| Self::from_u128(halves.rotate_left(64)),
    |uuid| uuid.as_u128().rotate_left(64)
);
