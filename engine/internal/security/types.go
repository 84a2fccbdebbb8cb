package security

import (
	"regexp"

	"updraft/events"
)

// All that the package knows of particular types is in this file.

const (
	anyType             = "*"
	managedPolicyType   = "AWS::IAM::ManagedPolicy"
	permissionType      = "AWS::Lambda::Permission"
	securityGroupType   = "AWS::EC2::SecurityGroup"
	endpointType        = "AWS::EC2::VPCEndpoint"
	instanceProfileType = "AWS::IAM::InstanceProfile"
)

var openAPIProperties = map[string]string{"AWS::ApiGateway::RestApi": "Body", "AWS::ApiGatewayV2::Api": "Body"}

// These find the properties that name a resource's role and its security groups.
var (
	roleProperty   = regexp.MustCompile(`(Role(Arn|ARN)?|InstanceProfile)$`)
	groupsProperty = regexp.MustCompile(`SecurityGroup(Id)?s$`)
	nestedGroups   = []string{"VpcConfig.SecurityGroupIds", "NetworkConfiguration.AwsvpcConfiguration.SecurityGroups"}
)

// descriptive properties have no bearing on access.
var descriptive = map[string]bool{
	"Description": true, "Tags": true, "Name": true, "PolicyName": true, "ManagedPolicyName": true, "Path": true, "StatementId": true,
}

var identityWords = map[string]string{
	"Roles": "role ", "RoleName": "role ", "Users": "user ", "UserName": "user ", "Groups": "group ", "GroupName": "group ",
}

// callerKey matches the condition keys that tie a caller to an account, an organization, a network or a resource.
var callerKey = regexp.MustCompile(`(?i)^(aws:(Source(Arn|Account|Owner|OrgID|OrgPaths|Vpce?|Ip)|Principal(Arn|Account|OrgID|OrgPaths|ServiceName)|userid)|` +
	`kms:CallerAccount|s3:DataAccessPoint(Arn|Account)|elasticfilesystem:AccessedViaMountTarget)$`)

// awsManaged matches a policy of AWS's own. One of the account's may hold a Deny, so that detaching it can widen
// access; of AWS's, only those named for it are taken to.
var awsManaged = regexp.MustCompile(`:iam::aws:policy/`)

var awsRestricting = regexp.MustCompile(`Deny|Quarantine`)

var permissionConditions = []struct{ property, operator, key string }{
	{"SourceArn", "ArnLike", "aws:SourceArn"},
	{"SourceAccount", "StringEquals", "aws:SourceAccount"},
	{"PrincipalOrgID", "StringEquals", "aws:PrincipalOrgID"},
	{"EventSourceToken", "StringEquals", "lambda:EventSourceToken"},
	{"FunctionUrlAuthType", "StringEquals", "lambda:FunctionUrlAuthType"},
	{"InvokedViaFunctionUrl", "Bool", "lambda:InvokedViaFunctionUrl"},
}

type ruleDirection struct {
	property, typeName, word, preposition string
	inbound                               bool
}

var ruleDirections = []ruleDirection{
	{"SecurityGroupIngress", "AWS::EC2::SecurityGroupIngress", "inbound", "from", true},
	{"SecurityGroupEgress", "AWS::EC2::SecurityGroupEgress", "outbound", "to", false},
}

var peerProperties = []string{
	"CidrIp", "CidrIpv6", "SourcePrefixListId", "DestinationPrefixListId",
	"SourceSecurityGroupId", "SourceSecurityGroupName", "SourceSecurityGroupOwnerId", "DestinationSecurityGroupId",
}

var protocolNames = map[string]string{"-1": "all traffic", "1": "icmp", "6": "tcp", "17": "udp", "58": "icmpv6"}

const (
	iam     = events.SecurityIAM
	network = events.SecurityNetwork
	public  = events.SecurityPublic
)

var (
	on       = []string{"true"}
	attached = setting{path: "ManagedPolicyArns", kind: iam, effect: either, says: "managed policy"}
	boundary = setting{path: "PermissionsBoundary", kind: iam, effect: restricts, says: "permissions boundary"}
	internet = []setting{{path: "Scheme", kind: public, says: "faces the internet", open: []string{"internet-facing"}, absent: "internet-facing"}}
)

func whole(kind events.SecurityKind, says string) []setting {
	return []setting{{kind: kind, says: says}}
}

func publicIf(path, says string, values ...string) []setting {
	return []setting{{path: path, kind: public, says: says, open: values}}
}

func unauthenticated(path string, about ...string) []setting {
	return []setting{{path: path, kind: public, says: "anyone may call it, with no authorization", open: []string{"NONE"}, absent: "NONE", about: about}}
}

// accessBlock covers S3's four switches. All are on for a new bucket, but one that a configuration leaves out is off.
func accessBlock(more ...setting) []setting {
	const path = "PublicAccessBlockConfiguration"
	for _, name := range []string{"BlockPublicAcls", "BlockPublicPolicy", "IgnorePublicAcls", "RestrictPublicBuckets"} {
		more = append(more, setting{path: path + "." + name, kind: public, says: name + " is off", open: []string{"false"}, absent: "false"})
	}
	return append(more, setting{path: path, kind: public, effect: restricts, says: "the block on public access", mute: true, expected: true})
}

var settings = map[string][]setting{
	anyType: publicIf("PubliclyAccessible", "has a public address", on...),

	"AWS::IAM::Role":  {attached, boundary},
	"AWS::IAM::Group": {attached},
	"AWS::IAM::User": {attached, boundary, {path: "Groups", kind: iam, effect: either, says: "member of the group"},
		{path: "LoginProfile", kind: iam, says: "a password for the console", mute: true}},
	"AWS::IAM::UserToGroupAddition": {{kind: iam, effect: either, says: "membership of a group"}},
	"AWS::IAM::AccessKey":           whole(iam, "access key"),
	"AWS::IAM::OIDCProvider":        whole(iam, "identity provider"),
	"AWS::IAM::SAMLProvider":        whole(iam, "identity provider"),
	"AWS::RolesAnywhere::Profile":   {attached, {path: "RoleArns", kind: iam, says: "may assume"}},
	"AWS::SSO::PermissionSet": {boundary, {path: "Name", kind: iam, says: "permission set", about: []string{"InstanceArn"}},
		{path: "ManagedPolicies", kind: iam, effect: either, says: "managed policy"},
		{path: "CustomerManagedPolicyReferences", kind: iam, effect: either, says: "managed policy"}},
	"AWS::SSO::Assignment":                                  whole(iam, "assignment"),
	"AWS::SSO::InstanceAccessControlAttributeConfiguration": whole(iam, "attributes for access control"),
	"AWS::MPA::ApprovalTeam":                                {{path: "Policies", kind: iam, says: "policy"}},
	"AWS::Cognito::IdentityPoolRoleAttachment":              whole(iam, "roles of an identity pool"),
	"AWS::EKS::AccessEntry":                                 whole(iam, "access to a cluster"),
	"AWS::IoT::PolicyPrincipalAttachment":                   whole(iam, "attachment of a policy"),
	"AWS::LakeFormation::Permissions":                       whole(iam, "permissions"),
	"AWS::LakeFormation::PrincipalPermissions":              whole(iam, "permissions"),
	"AWS::OpenSearchServerless::AccessPolicy":               whole(iam, "access policy"),
	"AWS::RAM::ResourceShare":                               whole(iam, "share"),
	"AWS::S3::AccessGrant":                                  whole(iam, "access grant"),
	"AWS::Events::EventBusPolicy":                           {{path: "Principal", kind: iam, says: "access for", about: []string{"Action", "EventBusName", "Condition"}}},
	"AWS::Lambda::LayerVersionPermission":                   {{path: "Principal", kind: iam, says: "access for", about: []string{"LayerVersionArn", "OrganizationId"}}},
	"AWS::Lambda::Url": append(unauthenticated("AuthType", "TargetFunctionArn", "Qualifier"),
		setting{path: "AuthType", kind: iam, says: "a URL for signed requests", open: []string{"AWS_IAM"}, about: []string{"TargetFunctionArn", "Qualifier"}}),

	"AWS::EC2::NetworkAclEntry":               {{kind: network, effect: either, says: "network ACL entry"}},
	"AWS::EC2::VPCEndpointServicePermissions": whole(network, "access to an endpoint service"),
	"AWS::EC2::VPCPeeringConnection":          whole(network, "peering"),
	"AWS::EC2::VPCGatewayAttachment":          {{path: "InternetGatewayId", kind: network, says: "internet gateway", about: []string{"VpcId"}}},
	"AWS::RDS::DBSecurityGroup":               {{path: "DBSecurityGroupIngress", kind: network, says: "inbound"}},
	"AWS::RDS::DBSecurityGroupIngress":        whole(network, "inbound"),

	"AWS::ApiGateway::Method":                   unauthenticated("AuthorizationType", "HttpMethod", "ResourceId"),
	"AWS::ApiGatewayV2::Route":                  unauthenticated("AuthorizationType", "RouteKey"),
	"AWS::ApiGatewayV2::Api":                    {{path: "Target", kind: public, says: "anyone may call it, with no authorization", mute: true}},
	"AWS::AppRunner::Service":                   publicIf("NetworkConfiguration.IngressConfiguration.IsPubliclyAccessible", "faces the internet", on...),
	"AWS::Cognito::IdentityPool":                publicIf("AllowUnauthenticatedIdentities", "gives credentials to guests", on...),
	"AWS::EC2::Instance":                        publicIf("NetworkInterfaces.AssociatePublicIpAddress", "has a public address", on...),
	"AWS::EC2::LaunchTemplate":                  publicIf("LaunchTemplateData.NetworkInterfaces.AssociatePublicIpAddress", "gives instances a public address", on...),
	"AWS::EC2::Subnet":                          publicIf("MapPublicIpOnLaunch", "gives instances a public address", on...),
	"AWS::AutoScaling::LaunchConfiguration":     publicIf("AssociatePublicIpAddress", "gives instances a public address", on...),
	"AWS::ECS::Service":                         publicIf("NetworkConfiguration.AwsvpcConfiguration.AssignPublicIp", "gives tasks a public address", "ENABLED"),
	"AWS::ECR::PublicRepository":                {{kind: public, says: "anyone may pull its images", mute: true}},
	"AWS::ElasticLoadBalancing::LoadBalancer":   internet,
	"AWS::ElasticLoadBalancingV2::LoadBalancer": internet,
	"AWS::MSK::Cluster":                         publicIf("BrokerNodeGroupInfo.ConnectivityInfo.PublicAccess.Type", "has a public address", "SERVICE_PROVIDED_EIPS"),
	"AWS::NeptuneGraph::Graph":                  publicIf("PublicConnectivity", "has a public address", on...),
	"AWS::EKS::Cluster": {{path: "ResourcesVpcConfig.EndpointPublicAccess", kind: public, says: "has a public endpoint", open: on, absent: "true"},
		{path: "ResourcesVpcConfig.PublicAccessCidrs", kind: network, effect: either, says: "its public endpoint admits"}},
	"AWS::S3::Bucket":                 accessBlock(publicIf("AccessControl", "the ACL", "PublicRead", "PublicReadWrite", "AuthenticatedRead")...),
	"AWS::S3::AccessPoint":            accessBlock(),
	"AWS::S3::MultiRegionAccessPoint": accessBlock(),
}
