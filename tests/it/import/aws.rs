//! Protocol 5 and listing, with the AWS provider and an emulator.

use std::net::TcpStream;

use serde_json::{Value, json};

use super::rig::{Canned, Rig, Server, differences, free_port, ran_without_network, wait_until};
use crate::support::{Done, finish, project};

const SETTINGS: [&str; 4] = [
    "--config=region=us-east-1",
    "--config=skip_metadata_api_check=true",
    "--config=s3_use_path_style=true",
    // This counts attempts. The AWS SDK now and then closes a connection that it is still reading
    // (aws/aws-sdk-go-v2#2737), and gets over that only by another attempt.
    "--config=max_retries=3",
];

fn emulator(rig: &mut Rig) -> Server {
    let port = free_port();
    let moto = Server::start(rig.command("moto_server").args([
        "-H",
        "127.0.0.1",
        "-p",
        &port.to_string(),
    ]));
    wait_until("moto listens", || TcpStream::connect(("127.0.0.1", port)).is_ok());
    // As the proxy, the emulator also gets the S3 requests that put an account into the host name.
    let addresses = ["AWS_ENDPOINT_URL", "HTTP_PROXY", "HTTPS_PROXY"];
    rig.env.extend(addresses.map(|name| (name, format!("http://127.0.0.1:{port}"))));
    rig.env.extend(
        ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"].map(|name| (name, "testing".into())),
    );
    rig.env.push(("NO_PROXY", "127.0.0.1/32".into()));
    moto
}

/// Returns what the script has made, as `TYPE=ID`, sorted.
fn seed(rig: &Rig, script: &str) -> Vec<String> {
    let script = project(&format!("testdata/import/{script}.py"));
    let seeded = finish(rig.command("python3").arg(script)).ok().json();
    let pair = |one: &serde_json::Value| {
        format!("{}={}", one["type"].as_str().unwrap(), one["id"].as_str().unwrap())
    };
    let mut objects: Vec<String> = seeded.as_array().unwrap().iter().map(pair).collect();
    objects.sort();
    objects
}

/// Runs Python in which `aws(SERVICE)` is a client and `show(VALUE)` gives the result.
fn boto(rig: &Rig, code: &str) -> Value {
    let prelude = "import boto3, json
aws = lambda service: boto3.client(service, region_name='us-east-1')
show = lambda value: print(json.dumps(value, default=str))";
    finish(rig.command("python3").args(["-c", &format!("{prelude}\n{code}")])).ok().json()
}

fn import(rig: &Rig, args: &[&str]) -> Done {
    rig.import(&[&["aws", "--write-secrets"], &SETTINGS[..], args].concat())
}

#[test]
fn objects_plan_clean_by_id_and_by_scan() {
    let Some(mut rig) = Rig::new(&["tofu", "moto_server", "python3"]) else { return };
    if ran_without_network() {
        return;
    }
    let _moto = emulator(&mut rig);
    let objects = seed(&rig, "seed_aws");
    by_id(&rig, &objects);
    by_scan(&rig, &objects);
}

fn by_id(rig: &Rig, objects: &[String]) {
    rig.repo.write("ids.txt", objects.join("\n"));
    let keys = ["--config=access_key=AKIDEXAMPLE", "--config=secret_key=hunter2hunter2"];
    let run = |out| import(rig, &[&keys[..], &["--ids-file=ids.txt", "--out", out]].concat());
    run("one").ok().says("27 imported, 0 skipped, 0 failed");
    run("two").ok();
    assert_eq!(rig.files("one"), rig.files("two"));
    assert!(
        rig.files("one").values().all(|text| !text.contains("hunter2") && !text.contains("AKID"))
    );
    rig.assert_code(
        "one",
        &[
            r#"resource "aws_s3_bucket" "assets" { bucket = "assets""#,
            r#"resource "aws_iam_role" "app" { name = "app""#,
            r#"availability_zone = "us-east-1a""#,
            r#"cidr_block = "0.0.0.0/0""#,
            "gateway_id = aws_internet_gateway.main.id",
            "policy_arn = aws_iam_policy.read_assets.arn role = aws_iam_role.app.name",
            "policy = jsonencode({",
            "$${aws:username}",
            "value = var.ssm_parameter_app_mode_value",
            "# - recovery_window_in_days = 30",
        ],
        &["\"blue\"", "tags_all", "name_prefix", "availability_zone_id", "left out", "lifecycle"],
    );
    assert_eq!(rig.planned_imports("one"), objects);
}

/// Routes and records are listed through their parents, which are not themselves asked for.
fn by_scan(rig: &Rig, objects: &[String]) {
    let state = r#"{"version": 4, "resources": [{"mode": "managed", "type": "aws_iam_user",
        "name": "ci", "instances": [{"attributes": {"id": "deploy", "name": "deploy"}}]}]}"#;
    rig.repo.write("iam.tfstate", state);
    let types = "--types=aws_route,aws_route53_record,aws_iam_*,aws_kms_*,aws_subnet";
    import(rig, &[types, "--id=aws_iam_role=app", "--out=scan", "--skip-managed", "iam.tfstate"])
        .ok()
        .says("managed as aws_iam_user.ci in iam.tfstate")
        .says("built-in: an alias of AWS's own keys");
    let imports = rig.planned_imports("scan");
    let listed =
        ["aws_route53_record=", "aws_iam_role", "aws_iam_policy=", "aws_kms_", "aws_subnet="];
    for object in objects.iter().filter(|one| listed.iter().any(|start| one.starts_with(start))) {
        assert_eq!(imports.iter().filter(|one| *one == object).count(), 1, "{object}: {imports:?}");
    }
    assert!(imports.iter().any(|one| one.starts_with("aws_route=") && one.ends_with("_0.0.0.0/0")));
    rig.assert_code("scan", &[], &["aws_iam_user", "aws_route_table", "alias/aws/"]);
}

#[test]
fn a_scan_takes_what_people_made_and_nothing_else() {
    let Some(mut rig) = Rig::new(&["tofu", "moto_server", "python3"]) else { return };
    if ran_without_network() {
        return;
    }
    let _moto = emulator(&mut rig);
    let mut made = seed(&rig, "seed_aws_workloads");

    // The emulator's tagging API knows neither rules nor stacks, so a stand-in answers.
    let tagged = |holding: &str, arns: &[&str]| {
        let list = Vec::from_iter(arns.iter().map(|arn| json!({"ResourceARN": arn, "Tags": []})));
        json!({"path": "/", "holding": holding, "body": {"ResourceTagMappingList": list}})
    };
    let tagging = Canned::start(vec![
        tagged("events:rule", &["arn:aws:events:us-east-1:123456789012:rule/orders/paid"]),
        tagged("cloudformation", &["arn:aws:dynamodb:us-east-1:123456789012:table/carts"]),
        tagged("", &[]),
    ]);
    rig.env.push(("AWS_ENDPOINT_URL_RESOURCE_GROUPS_TAGGING_API", tagging.address.clone()));

    // The emulator lacks some calls, so some lists fail.
    import(&rig, &["--out=all"])
        .exits(1)
        .says("built-in: a VPC's default group")
        .says("generated: a CloudFormation stack made it")
        .says("part of its aws_security_group")
        .says("the cloud gave only part of capacity_reservation_specification")
        .says("only rules with tags can be found")
        .says("Could not look for 1");
    let missed = [
        "aws_dynamodb_table=",
        // No list or data source finds these, or none without a tag.
        "aws_acm_certificate=",
        "aws_api_gateway_stage=",
        "aws_cognito_user_pool=",
        "aws_efs_file_system=",
        "aws_lambda_alias=",
        "aws_sfn_state_machine=",
        // The emulator describes these only in part.
        "aws_autoscaling_group=",
        "aws_lb=",
        "aws_nat_gateway=",
    ];
    made.retain(|one| !missed.iter().any(|kind| one.starts_with(kind)));
    let mut made =
        Vec::from_iter(made.iter().map(|one| one.replace("=default/nightly", "=nightly")));
    made.sort();
    let imports = rig.planned_imports("all").into_iter();
    let mut imports =
        Vec::from_iter(imports.map(|one| one.replace("=default/nightly", "=nightly")));
    imports.sort();
    assert_eq!(imports, made);
    let comments = [
        "# The function's code does not come back",
        "# The password does not come back",
        "# skip_final_snapshot = true is the provider's choice",
    ];
    rig.assert_code("all", &comments, &["ignore_changes", "dummy-lambda-password", "code_sha256"]);

    let types = "--types=aws_autoscaling_group,aws_route_table,aws_s3_object";
    let twice = [
        "--id=aws_db_instance=shop",
        "--id=aws_db_instance=arn:aws:rds:us-east-1:123456789012:db:shop",
        "--id=aws_ecs_cluster=shop",
        "--id=aws_ecs_cluster=arn:aws:ecs:us-east-1:123456789012:cluster/shop",
        "--id=aws_lambda_permission=checkout/events",
        "--id=aws_lambda_permission=arn:aws:lambda:us-east-1:123456789012:function:checkout/events",
    ];
    import(&rig, &[&[types, "--include-objects=built-in", "--out=named"], &twice[..]].concat())
        .ok()
        .says("aws_autoscaling_group.workers")
        .says("warning: aws_s3_object is data")
        .says("the same object as aws_db_instance")
        .says("8 imported, 3 skipped, 0 failed");
}

#[test]
fn later_edits_change_only_what_was_edited() {
    let Some(mut rig) = Rig::new(&["tofu", "moto_server", "python3"]) else { return };
    if ran_without_network() {
        return;
    }
    let _moto = emulator(&mut rig);
    boto(
        &rig,
        "aws('secretsmanager').create_secret(Name='db', Description='Old', SecretString='kept')
group = aws('ec2').create_security_group(GroupName='web', Description='Web')['GroupId']
for port in 22, 443:
    aws('ec2').authorize_security_group_ingress(
        GroupId=group, IpProtocol='tcp', FromPort=port, ToPort=port, CidrIp='10.0.0.0/8')
show(group)",
    );
    let live = || {
        boto(
            &rig,
            "secret = aws('secretsmanager').describe_secret(SecretId='db')
group = aws('ec2').describe_security_groups(GroupNames=['web'])['SecurityGroups'][0]
show({
    'description': secret['Description'],
    'versions': secret['VersionIdsToStages'],
    'deleted': 'DeletedDate' in secret,
    'ports': sorted(rule['FromPort'] for rule in group.pop('IpPermissions')),
    'group': group,
})",
        )
    };
    let before = live();
    let types = "--types=aws_secretsmanager_secret*,aws_security_group,aws_vpc_security_group_*";
    import(&rig, &[types, "--out=out"]).ok().says("2 imported").says("first apply records");
    rig.tofu("out", &["init"]);
    rig.apply("out");
    assert_eq!(live(), before);
    parts_and_wholes_in_states(&rig, types);

    rig.edit("out/secretsmanager.tf", "\"Old\"", "\"New\"\nrecovery_window_in_days = 7");
    let code = rig.repo.read("out/security.tf");
    let rule = code.split_inclusive("    },\n").find(|rule| rule.contains("= 22\n")).unwrap();
    rig.edit("out/security.tf", &rule[rule.rfind("    {\n").unwrap()..], "");
    rig.apply("out");
    let edits = [r#".description: "Old" -> "New""#, ".ports: [22,443] -> [443]"];
    assert_eq!(differences(&before, &live(), ""), edits);
    assert!(rig.repo.read("out/terraform.tfstate").contains(r#""recovery_window_in_days":7"#));

    // The secret can still be described, so it was not deleted for good.
    rig.tofu("out", &["destroy", "-auto-approve", "-target=aws_secretsmanager_secret.db"]);
    assert_eq!(live()["deleted"], true);
}

/// `out` manages the group.
fn parts_and_wholes_in_states(rig: &Rig, types: &str) {
    import(rig, &[types, "--out=none", "--skip-managed", "out/terraform.tfstate"])
        .ok()
        .says("part of aws_security_group.web in out/terraform.tfstate")
        .says("0 imported");

    // Where a state manages one rule by itself, the group leaves all of that direction to rules.
    let code = rig.code("out");
    let group = code.split('"').find(|word| word.starts_with("sg-")).unwrap();
    let attributes = json!({
        "id": "sgrule-1", "security_group_id": group, "type": "ingress", "protocol": "tcp",
        "from_port": 22, "to_port": 22, "cidr_blocks": ["10.0.0.0/8"], "ipv6_cidr_blocks": null,
        "prefix_list_ids": null, "self": false, "source_security_group_id": null,
    });
    let resource = json!({"mode": "managed", "type": "aws_security_group_rule", "name": "ssh",
        "instances": [{"attributes": attributes}]});
    rig.repo.write("ssh.tfstate", json!({"version": 4, "resources": [resource]}).to_string());
    import(rig, &[types, "--out=rest", "--skip-managed", "ssh.tfstate"])
        .ok()
        .says("managed as aws_security_group_rule.ssh");
    let present = ["# Do not set ingress here", "from_port = 443", "egress = ["];
    rig.assert_code("rest", &present, &["ingress = [", "from_port = 22"]);
}

/// The emulator gives a service without a network an empty one, which the provider trips over.
#[test]
fn an_object_that_crashes_the_provider_costs_only_itself() {
    let Some(mut rig) = Rig::new(&["moto_server", "python3"]) else { return };
    if ran_without_network() {
        return;
    }
    let _moto = emulator(&mut rig);
    boto(
        &rig,
        "ecs = aws('ecs')
ecs.create_cluster(clusterName='shop')
ecs.register_task_definition(family='web', containerDefinitions=[{'name': 'web', 'image': 'web', 'memory': 64}])
ecs.create_service(cluster='shop', serviceName='odd', taskDefinition='web', desiredCount=1)
show([aws('iam').create_user(UserName=name) for name in 'abc'])",
    );
    let ids = ["--id=aws_ecs_cluster=shop", "--id=aws_ecs_service=shop/odd"];
    let done = import(&rig, &[&ids[..], &["--id=aws_iam_user=a", "--types=aws_iam_user"]].concat());
    let done = done.exits(1).says("4 imported, 0 skipped, 1 failed");
    let failed = done.stdout.lines().find(|line| line.starts_with("failed")).unwrap();
    assert!(failed.contains("shop/odd") && failed.contains("panic: runtime error"), "{failed}");
    rig.assert_code("generated/aws", &["aws_ecs_cluster", "aws_iam_user"], &["aws_ecs_service"]);
}
