"""Takes all eight kinds through their lives on the simulator, with STACKIT's own SDK.

The SDK is generated from STACKIT's API definition and validates every reply, so this holds the
simulator to a reading of the API that is not ours. The arguments are the command that starts it.
"""

import base64
import hashlib
import os
import shlex
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from ipaddress import ip_network
from typing import TypeVar
from urllib.request import Request, urlopen
from uuid import UUID

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from stackit import iaas
from stackit.core.configuration import Configuration  # type: ignore[import-untyped]

T = TypeVar("T")
Networking = iaas.CreateServerNetworking | iaas.CreateServerNetworkingWithNics

ZONE = "eu01-1"
LABELS = {"suite": "conformance"}
SELECTOR = "suite=conformance"


@dataclass
class Cloud:
    api: iaas.DefaultApi
    scope: tuple[UUID, str]


@contextmanager
def simulator(command: list[str]) -> Iterator[dict[str, str]]:
    """Runs the simulator, and gives the variables that it prints."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            variables: dict[str, str] = {}
            for line in present(process.stdout):
                if not line.startswith("export "):
                    break
                name, value = shlex.split(line)[1].split("=", 1)
                variables[name] = value
            expect(bool(variables), "the simulator starts")
            yield variables
        finally:
            process.terminate()
    # It fails if $STACKIT_OPENAPI is set and the traffic broke that file.
    expect(process.returncode == 0, "the simulator exits cleanly")


def expect(holds: bool, claim: str) -> None:
    if not holds:
        sys.exit(f"not true: {claim}")


def present(value: T | None) -> T:
    if value is None:
        raise ValueError("a field is missing")
    return value


def wait(claim: str, holds: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 60
    while not holds():
        expect(time.monotonic() < deadline, claim)
        time.sleep(0.05)


def refusal(call: Callable[[], object]) -> int | None:
    """The HTTP status with which a call fails, if it does."""
    try:
        call()
    except iaas.ApiException as error:
        return int(error.status)
    return None


@contextmanager
def network(cloud: Cloud) -> Iterator[UUID]:
    api, scope = cloud.api, cloud.scope
    ipv4 = iaas.CreateNetworkIPv4(iaas.CreateNetworkIPv4WithPrefixLength(prefixLength=24))
    new = iaas.CreateNetworkPayload(name="net", ipv4=ipv4, labels=LABELS)
    id = api.create_network(*scope, new).id
    wait("the network is created", lambda: api.get_network(*scope, id).status == "CREATED")
    api.partial_update_network(*scope, id, iaas.PartialUpdateNetworkPayload(name="renamed"))
    wait("the network is renamed", lambda: api.get_network(*scope, id).name == "renamed")
    expect(len(api.list_networks(*scope, label_selector=SELECTOR).items) == 1, "one network")
    yield id
    api.delete_network(*scope, id)
    wait("the network goes", lambda: refusal(lambda: api.get_network(*scope, id)) == 404)


@contextmanager
def image(cloud: Cloud) -> Iterator[UUID]:
    api, scope = cloud.api, cloud.scope
    names = [image.name for image in api.list_images(*scope).items]
    expect("Ubuntu 24.04" in names, "public images are listed")
    new = iaas.CreateImagePayload(name="own", diskFormat="raw", protected=True, labels=LABELS)
    created = api.create_image(*scope, new)
    id, content = created.id, os.urandom(1 << 20)
    headers = {"Content-Type": "application/octet-stream"}
    urlopen(Request(created.upload_url, content, headers, method="PUT"), timeout=60).close()
    wait("the image is imported", lambda: api.get_image(*scope, id).status == "AVAILABLE")
    checksum = present(api.get_image(*scope, id).checksum)
    expect(checksum.digest == hashlib.new(checksum.algorithm, content).hexdigest(), "its checksum")
    yield id
    expect(refusal(lambda: api.delete_image(*scope, id)) == 403, "a protected image stays")
    api.update_image(*scope, id, iaas.UpdateImagePayload(protected=False))
    api.delete_image(*scope, id)
    wait("the image goes", lambda: refusal(lambda: api.get_image(*scope, id)) == 404)


@contextmanager
def volume(cloud: Cloud) -> Iterator[UUID]:
    api, scope = cloud.api, cloud.scope
    new = iaas.CreateVolumePayload(name="data", availabilityZone=ZONE, size=10, labels=LABELS)
    id = present(api.create_volume(*scope, new).id)
    wait("the volume is created", lambda: api.get_volume(*scope, id).status == "AVAILABLE")
    api.update_volume(*scope, id, iaas.UpdateVolumePayload(description="kept"))
    api.resize_volume(*scope, id, iaas.ResizeVolumePayload(size=20))
    wait("the volume grows", lambda: api.get_volume(*scope, id).size == 20)
    expect(len(api.list_volumes(*scope, label_selector=SELECTOR).items) == 1, "one volume")
    yield id
    api.delete_volume(*scope, id)
    wait("the volume goes", lambda: refusal(lambda: api.get_volume(*scope, id)) == 404)


@contextmanager
def security_group(cloud: Cloud) -> Iterator[UUID]:
    api, scope = cloud.api, cloud.scope
    new = iaas.CreateSecurityGroupPayload(name="ssh", labels=LABELS)
    id = present(api.create_security_group(*scope, new).id)
    api.update_security_group(*scope, id, iaas.UpdateSecurityGroupPayload(description="SSH"))
    ssh = iaas.CreateSecurityGroupRulePayload(
        direction="ingress",
        protocol=iaas.CreateProtocol("tcp"),
        portRange=iaas.PortRange(min=22, max=22),
        ipRange="203.0.113.7/24",
    )
    rule = api.create_security_group_rule(*scope, id, ssh)
    expect(rule.ip_range == "203.0.113.0/24", "the rule's range is masked")
    expect(len(api.list_security_group_rules(*scope, id).items) == 3, "three rules")
    expect(len(api.list_security_groups(*scope).items) == 2, "the default group is listed too")
    yield id
    api.delete_security_group_rule(*scope, id, present(rule.id))
    api.delete_security_group(*scope, id)
    expect(refusal(lambda: api.get_security_group(*scope, id)) == 404, "the group goes")


@contextmanager
def key_pair(cloud: Cloud) -> Iterator[str]:
    api, name = cloud.api, "me@example.com"
    key = Ed25519PrivateKey.generate().public_key()
    text = key.public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH).decode()
    created = api.create_key_pair(iaas.CreateKeyPairPayload(name=name, publicKey=text))
    digest = hashlib.md5(base64.b64decode(text.split()[1])).digest()
    expect(created.fingerprint == digest.hex(":"), "the key's fingerprint")
    api.update_key_pair(name, iaas.UpdateKeyPairPayload(labels=LABELS))
    expect(len(api.list_key_pairs(label_selector=SELECTOR).items) == 1, "one key pair")
    yield name
    api.delete_key_pair(name)
    expect(refusal(lambda: api.get_key_pair(name)) == 404, "the key pair goes")


@contextmanager
def nic(cloud: Cloud, network: UUID, group: UUID) -> Iterator[UUID]:
    api, scope = cloud.api, cloud.scope
    prefix = present(api.get_network(*scope, network).ipv4).prefixes[0]
    address = str(ip_network(prefix)[10])
    new = iaas.CreateNicPayload(name="lan", ipv4=address, securityGroups=[group], labels=LABELS)
    id = present(api.create_nic(*scope, network, new).id)
    expect(refusal(lambda: api.create_nic(*scope, network, new)) == 409, "its address is taken")
    free = api.get_project_nic(*scope, id)
    expect((free.ipv4, free.status, free.device) == (address, "DOWN", None), "the NIC is free")

    def allow(*ranges: str) -> list[iaas.AllowedAddressesInner] | None:
        allowed = [iaas.AllowedAddressesInner(it) for it in ranges]
        api.update_nic(*scope, network, id, iaas.UpdateNicPayload(allowedAddresses=allowed))
        return api.get_nic(*scope, network, id).allowed_addresses

    expect(len(present(allow("192.0.2.7", "198.51.100.0/24"))) == 2, "two allowed addresses")
    expect(allow() is None, "no allowed addresses read back as null")
    expect(len(api.list_project_nics(*scope, label_selector=SELECTOR).items) == 1, "one NIC")
    expect(len(api.list_nics(*scope, network).items) == 1, "one NIC in the network")
    yield id
    expect(api.get_project_nic(*scope, id).device is None, "the NIC outlives its server")
    api.delete_nic(*scope, network, id)
    expect(refusal(lambda: api.get_project_nic(*scope, id)) == 404, "the NIC goes")


@contextmanager
def server(cloud: Cloud, networking: Networking, image: UUID, key: str) -> Iterator[UUID]:
    api, scope = cloud.api, cloud.scope
    source = iaas.BootVolumeSource(type="image", id=image)
    new = iaas.CreateServerPayload(
        name="web",
        machineType="g2i.1",
        availabilityZone=ZONE,
        networking=iaas.CreateServerPayloadAllOfNetworking(networking),
        bootVolume=iaas.BootVolume(source=source, size=10, deleteOnTermination=True),
        keypairName=key,
        userData=base64.b64encode(b"#cloud-config\n").decode(),
    )
    id = present(api.create_server(*scope, new).id)

    def becomes(status: str) -> None:
        wait(f"the server is {status}", lambda: api.get_server(*scope, id).status == status)

    becomes("ACTIVE")
    api.update_server(*scope, id, iaas.UpdateServerPayload(labels=LABELS, metadata={"role": "web"}))
    api.resize_server(*scope, id, iaas.ResizeServerPayload(machineType="g2i.2"))
    wait("the server is resized", lambda: api.get_server(*scope, id).machine_type == "g2i.2")
    expect(api.list_quotas(*scope).quotas.vcpu.usage == 2, "its vCPUs count against the quota")
    api.stop_server(*scope, id)
    becomes("INACTIVE")
    api.deallocate_server(*scope, id)
    becomes("DEALLOCATED")
    api.start_server(*scope, id)
    becomes("ACTIVE")
    expect(len(api.list_servers(*scope, label_selector=SELECTOR).items) == 1, "one server")
    yield id
    api.delete_server(*scope, id)
    wait("the server goes", lambda: refusal(lambda: api.get_server(*scope, id)) == 404)


def attach_and_detach(cloud: Cloud, server: UUID, volume: UUID, group: UUID) -> None:
    api, scope, mail = cloud.api, cloud.scope, "robot@sa.stackit.cloud"
    api.add_security_group_to_server(*scope, server, group)
    api.add_service_account_to_server(*scope, server, mail)
    keep = iaas.AddVolumeToServerPayload(deleteOnTermination=False)
    api.add_volume_to_server(*scope, server, volume, keep)
    wait("the volume is attached", lambda: api.get_volume(*scope, volume).server_id == server)
    expect(len(api.list_attached_volumes(*scope, server).items) == 2, "boot and data volume")
    expect(refusal(lambda: api.delete_volume(*scope, volume)) == 409, "a volume in use stays")

    api.remove_volume_from_server(*scope, server, volume)
    wait("the volume is free", lambda: api.get_volume(*scope, volume).status == "AVAILABLE")
    api.remove_service_account_from_server(*scope, server, mail)
    api.remove_security_group_from_server(*scope, server, group)


def plug_and_unplug(cloud: Cloud, server: UUID, nic: UUID) -> None:
    api, scope = cloud.api, cloud.scope
    api.add_nic_to_server(*scope, server, nic)
    wait("the NIC is attached", lambda: api.get_project_nic(*scope, nic).device == server)
    nics = present(api.get_server(*scope, server, details=True).nics)
    expect(nics[1].nic_id == nic, "it is the server's second")
    api.remove_nic_from_server(*scope, server, nic)
    wait("the NIC is free", lambda: api.get_project_nic(*scope, nic).device is None)


def public_ip(cloud: Cloud, server: UUID) -> None:
    api, scope = cloud.api, cloud.scope

    def nic() -> iaas.ServerNetwork:
        return present(api.get_server(*scope, server, details=True).nics)[0]

    created = api.create_public_ip(
        *scope, iaas.CreatePublicIPPayload(networkInterface=nic().nic_id)
    )
    id = present(created.id)
    api.update_public_ip(*scope, id, iaas.UpdatePublicIPPayload(labels=LABELS))
    expect(nic().public_ip == created.ip, "the address is on the NIC")
    expect(len(api.list_public_ips(*scope, label_selector=SELECTOR).items) == 1, "one address")
    api.update_public_ip(*scope, id, iaas.UpdatePublicIPPayload(networkInterface=None))
    expect(nic().public_ip is None, "null takes the address off the NIC")
    api.delete_public_ip(*scope, id)
    expect(refusal(lambda: api.get_public_ip(*scope, id)) == 404, "the address goes")


def lifecycle(cloud: Cloud) -> None:
    with (
        network(cloud) as network_id,
        image(cloud) as image_id,
        volume(cloud) as volume_id,
        security_group(cloud) as group_id,
        key_pair(cloud) as key_name,
        nic(cloud, network_id, group_id) as nic_id,
    ):
        by_network = iaas.CreateServerNetworking(networkId=network_id)
        with server(cloud, by_network, image_id, key_name) as server_id:
            attach_and_detach(cloud, server_id, volume_id, group_id)
            plug_and_unplug(cloud, server_id, nic_id)
        by_nic = iaas.CreateServerNetworkingWithNics(nicIds=[nic_id])
        with server(cloud, by_nic, image_id, key_name) as server_id:
            public_ip(cloud, server_id)
            # Only here: the SDK refuses the empty name of a NIC that came with its server.
            listed = cloud.api.list_server_nics(*cloud.scope, server_id).items
            expect([it.id for it in listed] == [nic_id], "the server has the NIC that it named")
    expect(not cloud.api.list_volumes(*cloud.scope).items, "each boot volume went with its server")


def main() -> None:
    # Neither a real account's credentials nor a proxy must come into play.
    for name in [name for name in os.environ if name.startswith("STACKIT_")]:
        if name != "STACKIT_OPENAPI":
            del os.environ[name]
    os.environ["no_proxy"] = "127.0.0.1"
    # The SDK turns UUIDs into strings, and then warns that they are strings.
    warnings.filterwarnings("ignore", "Pydantic serializer warnings")

    with simulator(sys.argv[1:]) as variables, tempfile.NamedTemporaryFile("w") as credentials:
        print("{}", file=credentials, flush=True)
        configuration = Configuration(
            credentials_file_path=credentials.name,
            service_account_key_path=variables["STACKIT_SERVICE_ACCOUNT_KEY_PATH"],
            custom_endpoint=variables["STACKIT_IAAS_ENDPOINT"],
            custom_token_endpoint=variables["STACKIT_TOKEN_BASEURL"],
        )
        scope = (UUID(variables["STACKIT_PROJECT_ID"]), "eu01")
        lifecycle(Cloud(iaas.DefaultApi(configuration), scope))
    print("STACKIT's SDK took all eight kinds through their lives.")


if __name__ == "__main__":
    main()
