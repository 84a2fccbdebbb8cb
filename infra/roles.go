package infra

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/jsii-runtime-go"
)

// runRoles are the ARNs of the roles of the functions that take part in a run.
func runRoles() []string { return each([]string{"plan", "resource", "advance"}, roleARN) }

// assumingRoles are the ARNs of the roles of the functions that reach the account.
func assumingRoles() []string { return each([]string{"plan", "resource"}, roleARN) }

// accountRoles are the ARNs of the roles that act on the account.
func accountRoles() []string { return []string{provisioner, roleARN("read-only")} }

func (s *stack) addRole(name, description string, trust statement, grants []statement) awsiam.CfnRole {
	role := awsiam.NewCfnRole(s.Stack, jsii.String(logicalID(name, "Role")), &awsiam.CfnRoleProps{
		RoleName:                 sub(globalName(name)),
		Description:              &description,
		AssumeRolePolicyDocument: document(trust),
		Policies:                 []any{&awsiam.CfnRole_PolicyProperty{PolicyName: jsii.String("updraft"), PolicyDocument: document(grants...)}},
	})
	waive(role, wildcards(grants))
	return role
}

func (s *stack) addAccountRoles() []awscdk.CfnResource {
	// A condition names the functions' roles, because a principal must exist before IAM accepts it.
	trust := allow("sts:AssumeRole").to(iam+"root").where("aws:PrincipalArn", "ArnEquals", assumingRoles()...)
	add := func(name, description, managed, why string, grants []statement) awsiam.CfnRole {
		role := s.addRole(name, description, trust, grants)
		role.SetManagedPolicyArns(&[]*string{sub("arn:${AWS::Partition}:iam::aws:policy/" + managed)})
		waive(role, wildcards(grants), waiver{"IAM4", why, []string{"Policy::arn:<AWS::Partition>:iam::aws:policy/" + managed}})
		return role
	}

	provisioning := add("provisioning", "Updraft changes the account as this role", "AdministratorAccess",
		"A template may hold any resource type. The settings take a permissions boundary, or a narrower role of the user's.",
		provisioningGrants())
	provisioning.SetPermissionsBoundary(when(noBoundary, awscdk.Aws_NO_VALUE(), sub("${PermissionsBoundaryArn}")))
	awscdk.Validations_Of(provisioning).Acknowledge(&awscdk.Acknowledgment{
		Id: jsii.String("CloudFormation-Validate::W1030"), Reason: jsii.String("A condition leaves the boundary out when its parameter is empty."),
	})
	provisioning.CfnOptions().SetCondition(s.createsProvisioner)

	readOnly := add("read-only", "Updraft reads the account as this role, for diffs and drift", "ReadOnlyAccess",
		"Drift reads resources of any type, and AWS keeps this policy current as types are added.", readOnlyGrants())
	return []awscdk.CfnResource{readOnly}
}

func (s *stack) addPeoplePolicies() {
	// They have no description: changing one replaces the policy, which its fixed name forbids.
	add := func(name string, grants []statement) {
		waive(awsiam.NewCfnManagedPolicy(s.Stack, jsii.String(logicalID(name, "Policy")), &awsiam.CfnManagedPolicyProps{
			ManagedPolicyName: sub(globalName(name)),
			PolicyDocument:    document(grants...),
		}), wildcards(grants))
	}
	add("deployer", deployerGrants())
	add("approver", approverGrants())
	add("reader", readerGrants())
}
