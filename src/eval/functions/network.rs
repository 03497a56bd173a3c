//! Functions of IP networks.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::IpNet;
use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive};

use super::signature::Param::{Num, Str};
use super::signature::Returns::{Bool, Text, TextList};
use super::signature::{Call, Function};
use super::{Result, invalid};
use crate::value::{Type, Value};

pub const FUNCTIONS: &[Function] = &[
    Function::new("cidrcontains", &[Str, Str], Bool, contains),
    Function::new("cidrhost", &[Str, Num], Text, host),
    Function::new("cidrnetmask", &[Str], Text, |call| match network(call.text(0))? {
        IpNet::V4(network) => Ok(Value::string(&network.netmask().to_string())),
        IpNet::V6(_) => Err(invalid("only an IPv4 network has a netmask")),
    }),
    Function::new("cidrsubnet", &[Str, Num, Num], Text, subnet),
    Function::new("cidrsubnets", &[Str], TextList, subnets).variadic(Num),
];

/// Terraform reads `010` as ten, where the standard library refuses it.
fn address(text: &str) -> Option<IpAddr> {
    if text.contains(':') {
        return text.parse().ok();
    }
    let octets: Vec<u8> = text.splitn(5, '.').map(decimal).collect::<Option<_>>()?;
    Some(<[u8; 4]>::try_from(octets).ok()?.into())
}

fn decimal(text: &str) -> Option<u8> {
    if text.starts_with('+') { None } else { text.parse().ok() }
}

fn network(text: &str) -> Result<IpNet> {
    text.split_once('/')
        .and_then(|(start, length)| IpNet::new(address(start)?, decimal(length)?).ok())
        .map(|network| network.trunc())
        .ok_or_else(|| invalid("a network must look like 10.0.0.0/16 or fd00::/48"))
}

/// How many addresses a prefix of this length covers.
fn size(network: IpNet, length: u8) -> BigInt {
    BigInt::from(1) << (network.max_prefix_len() - length)
}

/// The address `offset` places into the network, if it has that many.
fn nth(network: IpNet, offset: &BigInt) -> Option<IpAddr> {
    let offset = offset.to_u128().filter(|_| *offset < size(network, network.prefix_len()))?;
    Some(match network.network() {
        IpAddr::V4(start) => Ipv4Addr::from_bits(start.to_bits() + offset as u32).into(),
        IpAddr::V6(start) => Ipv6Addr::from_bits(start.to_bits() + offset).to_canonical(),
    })
}

fn whole(call: &Call, at: usize) -> Result<BigInt> {
    let number = call.number(at)?.to_bigint();
    number.ok_or_else(|| invalid(format!("argument {} must be a whole number", at + 1)))
}

fn host(call: &Call) -> Result {
    let (network, mut number) = (network(call.text(0))?, whole(call, 1)?);
    if number.is_negative() {
        number += size(network, network.prefix_len());
    }
    let host = nth(network, &number).ok_or_else(|| invalid("the network has no such host"))?;
    Ok(Value::string(&host.to_string()))
}

/// The length of the network's prefix with as many more bits as an argument says.
fn extended(call: &Call, network: IpNet, at: usize) -> Result<u8> {
    let (length, most) = (network.prefix_len(), network.max_prefix_len());
    u8::try_from(call.count(at)?.saturating_add(length.into()))
        .ok()
        .filter(|extended| *extended <= most)
        .ok_or_else(|| invalid(format!("a /{length} has only {} more bits", most - length)))
}

fn subnet_at(network: IpNet, offset: &BigInt, length: u8) -> Result {
    let start = nth(network, offset).ok_or_else(|| invalid("the subnet is outside the network"))?;
    Ok(Value::string(&format!("{start}/{length}")))
}

fn subnet(call: &Call) -> Result {
    let network = network(call.text(0))?;
    let length = extended(call, network, 1)?;
    subnet_at(network, &(whole(call, 2)? * size(network, length)), length)
}

fn subnets(call: &Call) -> Result {
    let network = network(call.text(0))?;
    let (mut subnets, mut used) = (Vec::new(), BigInt::ZERO);
    for at in 1..call.args.len() {
        if !(1..=32).contains(&call.int(at)?) {
            return Err(invalid("each subnet must add between 1 and 32 bits"));
        }
        call.host.spend(20)?;
        let length = extended(call, network, at)?;
        let size = size(network, length);
        let start = num_integer::Integer::next_multiple_of(&used, &size);
        subnets.push(subnet_at(network, &start, length)?);
        used = start + size;
    }
    Ok(Value::list(Type::String, subnets))
}

fn contains(call: &Call) -> Result {
    let outer = network(call.text(0))?;
    let inner = address(call.text(1)).map_or_else(|| network(call.text(1)), |it| Ok(it.into()))?;
    if outer.max_prefix_len() != inner.max_prefix_len() {
        return Err(invalid("one is IPv4 and the other IPv6"));
    }
    Ok(outer.contains(&inner).into())
}
