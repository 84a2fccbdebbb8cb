package security

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/engine/value"
)

// resource reads JSON with single quotes. A text that starts with secret: is a Secret.
func resource(t *testing.T, typeName, properties string) Resource {
	if properties == "" {
		return Resource{}
	}
	var m value.Map
	require.NoError(t, json.Unmarshal([]byte(strings.ReplaceAll(properties, "'", `"`)), &m), properties)
	marked, _ := value.Transform(map[string]any(m), func(leaf any) any {
		if text, _ := leaf.(string); strings.HasPrefix(text, "secret:") {
			return value.Secret{Value: strings.TrimPrefix(text, "secret:")}
		}
		return leaf
	}).(map[string]any)
	return Resource{"AWS::" + typeName, marked}
}

// lines marks a change that widens access with an exclamation mark.
func lines(before, after Resource) []string {
	var out []string
	for _, c := range Compare(before, after) {
		out = append(out, fmt.Sprintf("%s %s%s: %s", c.Change, c.Kind, map[bool]string{true: "!"}[c.Widens], c.Summary))
	}
	return out
}

type change struct {
	reason, typeName, before, after string
	want                            []string
}

func check(t *testing.T, cases []change) {
	for _, c := range cases {
		assert.Equal(t, c.want, lines(resource(t, c.typeName, c.before), resource(t, c.typeName, c.after)), c.reason)
	}
}

func policy(statements string) string {
	return `{'Roles': ['app'], 'PolicyName': 'p', 'PolicyDocument': {'Statement': [` + statements + `]}}`
}

func bucketPolicy(statement string) string {
	return `{'Bucket': 'b', 'PolicyDocument': {'Statement': {'Action': 's3:GetObject', ` + statement + `}}}`
}

const (
	get  = `{'Effect': 'Allow', 'Action': 's3:GetObject', 'Resource': 'a'}`
	put  = `{'Effect': 'Allow', 'Action': 's3:PutObject', 'Resource': 'a'}`
	deny = `{'Effect': 'Deny', 'Action': 's3:*', 'Resource': 'b'}`
)

func TestWhatMeansTheSameShowsNothing(t *testing.T) {
	check(t, []change{
		{"order", "IAM::Policy", policy(get + "," + deny), policy(deny + "," + get), nil},
		{"merged statements, case and Sid", "IAM::Policy", policy(get + "," + put), policy(`{'Sid': 'S', 'Effect': 'Allow', 'Action': ['S3:putobject', 's3:GetObject'], 'Resource': ['a']}`), nil},
		{"two ways to name an account", "S3::BucketPolicy", bucketPolicy(`'Effect': 'Allow', 'Principal': {'AWS': '111122223333'}`),
			bucketPolicy(`'Effect': 'Allow', 'Principal': {'AWS': ['arn:aws:iam::111122223333:root']}`), nil},
		{"two ways to name anyone, and to write a condition", "S3::BucketPolicy", bucketPolicy(`'Effect': 'Deny', 'Principal': '*', 'Condition': {'Bool': {'aws:SecureTransport': false}}`),
			bucketPolicy(`'Effect': 'Deny', 'Principal': {'AWS': '*'}, 'Condition': {'Bool': {'AWS:securetransport': ['false']}}`), nil},
		{"text or structure", "Logs::ResourcePolicy", `{'PolicyDocument': {'Statement': ` + get + `}}`, `{'PolicyDocument': '{\'Statement\': ` + strings.ReplaceAll(get, "'", `\'`) + `}'}`, nil},
		{"a protocol's number, and a description", "EC2::SecurityGroup", `{'SecurityGroupIngress': [{'IpProtocol': 6, 'FromPort': '22', 'ToPort': 22, 'CidrIp': '10.0.0.0/8'}]}`,
			`{'SecurityGroupIngress': [{'IpProtocol': 'TCP', 'FromPort': 22, 'ToPort': 22, 'CidrIp': '10.0.0.0/8', 'Description': 'ssh'}]}`, nil},
		{"a value that becomes secret", "IAM::Policy", policy(get), policy(strings.Replace(get, "'a'", "'secret:a'", 1)), nil},
		{"a firewall's statement is no policy", "WAFv2::WebACL", "", `{'Rules': [{'Statement': {'NotStatement': {'Statement': {'GeoMatchStatement': {}}}}}]}`, nil},
		{"nor is a queue's redrive policy", "SQS::Queue", "", `{'RedrivePolicy': {'deadLetterTargetArn': '${Dead.Arn}'}}`, nil},
	})
}

func TestPolicies(t *testing.T) {
	check(t, []change{
		{"one more action", "IAM::Policy", policy(get), policy(`{'Effect': 'Allow', 'Action': ['s3:GetObject', 'iam:*'], 'Resource': 'a'}`), []string{"added iam!: allow iam:* on a, for role app"}},
		{"one more role", "IAM::Policy", policy(get), strings.Replace(policy(get), "'app'", "'app', 'other'", 1), []string{"added iam!: allow s3:GetObject on a, for role other"}},
		{"a grant goes", "IAM::Policy", policy(get + "," + put), policy(get), []string{"removed iam: allow s3:PutObject on a, for role app"}},
		{"a Deny comes", "IAM::Policy", policy(get), policy(get + "," + deny), []string{"added iam: deny s3:* on b, for role app"}},
		{"a Deny goes with its policy", "IAM::Policy", policy(deny), "", []string{"removed iam!: deny s3:* on b, for role app"}},
		{"a Deny goes with its role", "IAM::Role", `{'Policies': [{'PolicyDocument': {'Statement': ` + deny + `}}]}`, "", []string{"removed iam: deny s3:* on b"}},
		{"fewer exceptions", "IAM::Policy", policy(`{'Effect': 'Allow', 'NotAction': ['iam:*', 'sts:*'], 'Resource': '*'}`), policy(`{'Effect': 'Allow', 'NotAction': 'sts:*', 'Resource': '*'}`),
			[]string{"removed iam: allow all but (iam:*, sts:*) on *, for role app", "added iam!: allow all but (sts:*) on *, for role app"}},
		{"a managed policy that nothing here attaches", "IAM::ManagedPolicy", "", `{'PolicyDocument': {'Statement': ` + get + `}}`, []string{"added iam!: allow s3:GetObject on a"}},
		{"and is then attached", "IAM::ManagedPolicy", `{'PolicyDocument': {'Statement': ` + get + `}}`, policy(get), []string{"added iam!: allow s3:GetObject on a, for role app"}},
		{"trust, a managed policy and a boundary", "IAM::Role", `{'PermissionsBoundary': 'fence', 'ManagedPolicyArns': ['arn:aws:iam::aws:policy/ReadOnlyAccess', 'ours']}`,
			`{'AssumeRolePolicyDocument': {'Statement': [{'Effect': 'Allow', 'Action': 'sts:AssumeRole', 'Principal': {'Service': 'lambda.amazonaws.com'}}]}, 'ManagedPolicyArns': ['${Admin}']}`,
			[]string{"removed iam: managed policy arn:aws:iam::aws:policy/ReadOnlyAccess", "removed iam!: managed policy ours", "removed iam!: permissions boundary fence",
				"added iam!: allow sts:AssumeRole by lambda.amazonaws.com", "added iam!: managed policy ${Admin}"}},
		{"a condition goes", "S3::BucketPolicy", bucketPolicy(`'Effect': 'Allow', 'Principal': '*', 'Condition': {'StringEquals': {'aws:PrincipalOrgID': 'o-1'}}`), bucketPolicy(`'Effect': 'Allow', 'Principal': '*'`),
			[]string{"removed iam: allow s3:GetObject by anyone if aws:PrincipalOrgID StringEquals o-1, for b", "added public!: allow s3:GetObject by anyone, for b"}},
		{"a condition that anyone can meet", "S3::BucketPolicy", "", bucketPolicy(`'Effect': 'Allow', 'Principal': '*', 'Condition': {'IpAddress': {'aws:SourceIp': '0.0.0.0/0'}}`),
			[]string{"added public!: allow s3:GetObject by anyone if aws:SourceIp IpAddress 0.0.0.0/0, for b"}},
		{"an endpoint is not public", "EC2::VPCEndpoint", "", `{'PolicyDocument': {'Statement': {'Effect': 'Allow', 'Action': '*', 'Principal': '*'}}}`, []string{"added iam!: allow * by anyone"}},
		{"a policy deep in any type", "DynamoDB::GlobalTable", "", `{'Replicas': [{'ResourcePolicy': {'PolicyDocument': {'Statement': [` + get + `]}}}]}`, []string{"added iam!: allow s3:GetObject on a"}},
		{"a bare statement", "Events::EventBusPolicy", "", `{'EventBusName': 'bus', 'StatementId': 's', 'Statement': ` + get + `}`, []string{"added iam!: allow s3:GetObject on a, for bus"}},
		{"a document that is not known yet", "SQS::QueuePolicy", "", `{'Queues': ['${Jobs}'], 'PolicyDocument': '${Maker.Policy}'}`, []string{"added iam!: PolicyDocument has ${Maker.Policy}, for ${Jobs}"}},
		{"a function's permission", "Lambda::Permission", "", `{'Action': 'lambda:InvokeFunction', 'FunctionName': 'f', 'Principal': 's3.amazonaws.com', 'SourceAccount': '1', 'SourceArn': '${B.Arn}'}`,
			[]string{"added iam!: allow lambda:InvokeFunction on f by s3.amazonaws.com if aws:SourceArn ArnLike ${B.Arn} and aws:SourceAccount StringEquals 1"}},
		{"an assignment", "SSO::Assignment", "", `{'PrincipalId': 'u', 'TargetId': '1'}`, []string{`added iam!: assignment {"PrincipalId":"u","TargetId":"1"}`}},
	})
}

func TestOpenings(t *testing.T) {
	check(t, []change{
		{"a rule opens to all", "EC2::SecurityGroup", `{'SecurityGroupIngress': [{'IpProtocol': 'tcp', 'FromPort': 22, 'ToPort': 22, 'CidrIp': '10.0.0.0/8'}]}`,
			`{'SecurityGroupIngress': [{'IpProtocol': 'tcp', 'FromPort': 0, 'ToPort': 22, 'CidrIpv6': '::/0'}], 'SecurityGroupEgress': [{'IpProtocol': '-1', 'CidrIp': '0.0.0.0/0'}]}`,
			[]string{"removed network: inbound tcp 22 from 10.0.0.0/8", "added public!: inbound tcp 0 to 22 from ::/0", "added network!: outbound all traffic to 0.0.0.0/0"}},
		{"a rule that stands alone", "EC2::SecurityGroupIngress", "", `{'GroupId': '${Db.GroupId}', 'IpProtocol': 'tcp', 'FromPort': 5432, 'ToPort': 5432, 'SourceSecurityGroupId': 'sg-1'}`,
			[]string{"added network!: inbound tcp 5432 from sg-1, for ${Db.GroupId}"}},
		{"a URL", "Lambda::Url", `{'AuthType': 'AWS_IAM', 'TargetFunctionArn': 'f'}`, `{'AuthType': 'NONE', 'TargetFunctionArn': 'f'}`,
			[]string{"removed iam: a URL for signed requests, for TargetFunctionArn f", "added public!: anyone may call it, with no authorization, for TargetFunctionArn f"}},
		{"open by default", "ElasticLoadBalancingV2::LoadBalancer", `{'Scheme': 'internal'}`, `{}`, []string{"added public!: faces the internet"}},
		{"a database", "RDS::DBInstance", `{'PubliclyAccessible': false}`, `{'PubliclyAccessible': 'true'}`, []string{"added public!: has a public address"}},
		{"not known yet", "RDS::DBInstance", `{}`, `{'PubliclyAccessible': '${Flag.Value}'}`, []string{"added public!: has a public address, depending on ${Flag.Value}"}},
		{"a closed bucket is no news", "S3::Bucket", "", `{'PublicAccessBlockConfiguration': {'BlockPublicAcls': true, 'BlockPublicPolicy': true, 'IgnorePublicAcls': true, 'RestrictPublicBuckets': true}}`, nil},
		{"a switch that is left out is off", "S3::Bucket", `{}`, `{'AccessControl': 'PublicRead', 'PublicAccessBlockConfiguration': {'BlockPublicPolicy': true, 'IgnorePublicAcls': true, 'RestrictPublicBuckets': true}}`,
			[]string{"added public!: the ACL PublicRead", "added public!: BlockPublicAcls is off"}},
		{"the block goes", "S3::Bucket", `{'PublicAccessBlockConfiguration': {'BlockPublicAcls': true, 'BlockPublicPolicy': true, 'IgnorePublicAcls': true, 'RestrictPublicBuckets': true}}`, `{}`,
			[]string{"removed public!: the block on public access"}},
	})
}

func TestOperationsOfAnOpenAPIDocument(t *testing.T) {
	const schemes = `{'iam': {'x-amazon-apigateway-authtype': 'awsSigv4'}, 'jwt': {'x-amazon-apigateway-authorizer': {'type': 'jwt'}}, 'api_key': {'type': 'apiKey'}}`
	swagger := func(operation string) string {
		return `{'Body': {'securityDefinitions': ` + schemes + `, 'security': [{'iam': []}], 'paths': {'/a': {'parameters': [], 'get': {` + operation + `}}}}}`
	}
	opened := []string{"added public!: anyone may call GET /a, with no authorization"}
	check(t, []change{
		{"a new API", "ApiGateway::RestApi", "", swagger(``), opened},
		{"the authorizer goes", "ApiGateway::RestApi", swagger(`'security': [{'iam': []}]`), swagger(``), opened},
		{"SAM's exemption", "ApiGateway::RestApi", swagger(`'security': [{'jwt': []}]`), swagger(`'security': [{'NONE': []}]`), opened},
		{"a key alone", "ApiGateway::RestApi", "", swagger(`'security': [{'api_key': []}]`), opened},
		{"IAM by the extension", "ApiGateway::RestApi", "", swagger(`'x-amazon-apigateway-auth': {'type': 'AWS_IAM'}`), nil},
		{"an authorizer comes", "ApiGateway::RestApi", swagger(``), swagger(`'security': [{'api_key': []}, {'jwt': []}]`),
			[]string{"removed public: anyone may call GET /a, with no authorization"}},
		{"another integration", "ApiGateway::RestApi", swagger(``), swagger(`'x-amazon-apigateway-integration': {'uri': '${F.Arn}'}`), nil},
		{"as text", "ApiGateway::RestApi", "", `{'Body': '{\'paths\': {\'/a\': {\'get\': {}}}}'}`, opened},
		{"OpenAPI 3", "ApiGatewayV2::Api", "", `{'Body': {'components': {'securitySchemes': ` + schemes + `},
			'paths': {'/a': {'get': {'security': [{'jwt': []}]}}, '$default': {'x-amazon-apigateway-any-method': {}}}}}`,
			[]string{"added public!: anyone may call ANY $default, with no authorization"}},
	})
}

func TestASwitchOfRoleOrSecurityGroup(t *testing.T) {
	check(t, []change{
		{"a function's role", "Lambda::Function", `{'Role': 'app'}`, `{'Role': 'admin'}`, []string{"removed iam: uses app, in Role", "added iam!: uses admin, in Role"}},
		{"a secret one", "ECS::TaskDefinition", `{}`, `{'TaskRoleArn': 'secret:admin'}`, []string{"added iam!: uses ****, in TaskRoleArn"}},
		{"a profile's", "IAM::InstanceProfile", `{'Roles': []}`, `{'Roles': ['admin']}`, []string{"added iam!: uses admin, in Roles"}},
		{"one more group", "RDS::DBInstance", `{'VPCSecurityGroups': ['a']}`, `{'VPCSecurityGroups': ['b', 'a']}`, []string{"added network!: uses b, in VPCSecurityGroups"}},
		{"a function's group", "Lambda::Function", `{}`, `{'VpcConfig': {'SecurityGroupIds': ['a']}}`, []string{"added network!: uses a, in VpcConfig.SecurityGroupIds"}},
		{"another change", "Lambda::Function", `{'Role': 'app'}`, `{'Role': 'app', 'Timeout': 5}`, nil},
		{"a new resource", "Lambda::Function", "", `{'Role': '${Role.Arn}'}`, nil},
		{"a deleted one", "Lambda::Function", `{'Role': 'app'}`, "", nil},
	})
}

func TestSecretsAreComparedAndNotShown(t *testing.T) {
	external := func(id string) string {
		return policy(`{'Effect': 'Allow', 'Action': 'a', 'Condition': {'StringEquals': {'sts:ExternalId': 'secret:` + id + `'}}}`)
	}
	text := func(statement string) string {
		return `{'Policy': 'secret:{\'Statement\': ` + strings.ReplaceAll(statement, "'", `\'`) + `}'}`
	}
	check(t, []change{
		{"in a condition", "IAM::Policy", external("one"), external("two"),
			[]string{"removed iam: allow a if sts:ExternalId StringEquals ****, for role app", "added iam!: allow a if sts:ExternalId StringEquals ****, for role app"}},
		{"a whole text", "ApiGateway::RestApi", text(get), text(put), []string{"removed iam!: Policy has ****", "added iam!: Policy has ****"}},
		{"the kind does not tell it", "EC2::SecurityGroupIngress", "", `{'IpProtocol': 'secret:tcp', 'CidrIp': 'secret:0.0.0.0/0'}`, []string{"added network!: inbound **** from ****"}},
		{"a password, secret or not", "IAM::User", "", `{'LoginProfile': {'Password': 'plain'}}`, []string{"added iam!: a password for the console"}},
	})
}

func TestAHugeStatementIsComparedWholeAndNotCut(t *testing.T) {
	names := func(prefix string, count int) string {
		var all []string
		for i := range count {
			all = append(all, fmt.Sprintf("'%s%d'", prefix, i))
		}
		return strings.Join(all, ",")
	}
	huge := func(actions string) Resource {
		return resource(t, "IAM::Policy", policy(`{'Effect': 'Allow', 'Action': [`+actions+`], 'Resource': [`+names("r", 5000)+`]}`))
	}
	all := names("a", 5000)
	assert.Empty(t, lines(huge("'x',"+all), huge(all+",'x'")))
	changed := lines(huge(all), huge(all+",'iam:*'"))
	require.Len(t, changed, 2)
	assert.Contains(t, changed[1], "a4999, iam:* on r0")
}
