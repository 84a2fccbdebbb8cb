package iam

import (
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"updraft/providers"
	"updraft/providers/internal/kit"
)

// IAM deletes nothing that has attachments, so a delete takes several calls. One that stopped halfway would leave
// something that is still in use without its permissions, so what would stop it is looked for first.

// staleFor is how long IAM may still list what an earlier step has removed.
const staleFor = 30 * time.Second

// conflicts classifies the refusal of a delete, which IAM may give for an attachment that has just gone.
func conflicts() map[string]providers.Class {
	return map[string]providers.Class{"DeleteConflict": providers.Transient}
}

// blocker is one kind of thing that stops a delete, and that the delete may not remove.
type blocker struct {
	// problem and remedy stand before and after the names that list returns.
	problem, remedy string
	list            func() ([]string, error)
}

// guard returns a check that fails if the delete is blocked. It looks once, however often it is called.
func guard(o *kit.Operation, blockers ...blocker) func() error {
	return sync.OnceValue(func() error {
		for _, b := range blockers {
			names, err := b.list()
			switch {
			case err != nil:
				failure := kit.Classify(err, nil)
				if failure.Class == providers.NotFound || failure.Class == providers.Throttled || failure.Class == providers.Transient {
					return err
				}
				// IAM has the last word, and a role that may delete need not be allowed to list.
				o.Warn("The delete went on without one of its checks: %v.", failure.Err)
			case len(names) == 0:
			case o.Request.Now.Sub(o.Request.Started) < staleFor:
				return kit.ErrPending
			default:
				return kit.Failf("%s %s: %s, or retain it", b.problem, strings.Join(names, ", "), b.remedy)
			}
		}
		return nil
	})
}

func mapped[Item any](items []Item, name func(Item) *string) []string {
	names := make([]string, len(items))
	for index, item := range items {
		names[index] = aws.ToString(name(item))
	}
	return names
}

func roleGuard(c *roleCall) func() error {
	return guard(c.Operation, blocker{"it is in the instance profile", "take it out first", func() ([]string, error) {
		out, err := c.Client.ListInstanceProfilesForRole(c.Ctx, &iam.ListInstanceProfilesForRoleInput{RoleName: &c.ID})
		return mapped(kit.Or(out, iam.ListInstanceProfilesForRoleOutput{}).InstanceProfiles,
			func(profile types.InstanceProfile) *string { return profile.InstanceProfileName }), err
	}})
}

func groupGuard(c *groupCall) func() error {
	return guard(c.Operation, blocker{"it still has as members", "take them out first", func() ([]string, error) {
		return membersOf(c.Ctx, c.Client, c.ID)
	}})
}

// userGuard looks for each kind of credential. A user has too few of any for a second page.
func userGuard(c *userCall, ownsPassword bool) func() error {
	const remedy = "delete that first"
	return guard(c.Operation,
		blocker{"it has the access key", remedy, func() ([]string, error) {
			out, err := c.Client.ListAccessKeys(c.Ctx, &iam.ListAccessKeysInput{UserName: &c.ID})
			return mapped(kit.Or(out, iam.ListAccessKeysOutput{}).AccessKeyMetadata,
				func(key types.AccessKeyMetadata) *string { return key.AccessKeyId }), err
		}},
		blocker{"it has", remedy, func() ([]string, error) {
			if ownsPassword {
				return nil, nil
			}
			out, err := c.Client.GetLoginProfile(c.Ctx, &iam.GetLoginProfileInput{UserName: &c.ID})
			if err != nil {
				return nil, kit.IgnoreMissing(out, err)
			}
			return []string{"a console password that the template does not declare"}, nil
		}},
		blocker{"it has the MFA device", "deactivate that first", func() ([]string, error) {
			out, err := c.Client.ListMFADevices(c.Ctx, &iam.ListMFADevicesInput{UserName: &c.ID})
			return mapped(kit.Or(out, iam.ListMFADevicesOutput{}).MFADevices, func(device types.MFADevice) *string { return device.SerialNumber }), err
		}},
		blocker{"it has the SSH key", remedy, func() ([]string, error) {
			out, err := c.Client.ListSSHPublicKeys(c.Ctx, &iam.ListSSHPublicKeysInput{UserName: &c.ID})
			return mapped(kit.Or(out, iam.ListSSHPublicKeysOutput{}).SSHPublicKeys,
				func(key types.SSHPublicKeyMetadata) *string { return key.SSHPublicKeyId }), err
		}},
		blocker{"it has the signing certificate", remedy, func() ([]string, error) {
			out, err := c.Client.ListSigningCertificates(c.Ctx, &iam.ListSigningCertificatesInput{UserName: &c.ID})
			return mapped(kit.Or(out, iam.ListSigningCertificatesOutput{}).Certificates,
				func(certificate types.SigningCertificate) *string { return certificate.CertificateId }), err
		}},
		blocker{"it has credentials for", "delete them first", func() ([]string, error) {
			out, err := c.Client.ListServiceSpecificCredentials(c.Ctx, &iam.ListServiceSpecificCredentialsInput{UserName: &c.ID})
			return mapped(kit.Or(out, iam.ListServiceSpecificCredentialsOutput{}).ServiceSpecificCredentials,
				func(credential types.ServiceSpecificCredentialMetadata) *string { return credential.ServiceName }), err
		}})
}

// managedGuard looks for holders other than the given ones.
func managedGuard(c *managedCall, ours []string) func() error {
	return guard(c.Operation, blocker{"it is still used by", "detach it first", func() ([]string, error) {
		live, err := listHolders(c, "")
		if err != nil {
			return nil, err
		}
		var others []string
		for _, holder := range live.holders() {
			if len(among([]string{holder}, ours)) == 0 {
				others = append(others, strings.ReplaceAll(holder, "|", " "))
			}
		}
		return others, nil
	}})
}
