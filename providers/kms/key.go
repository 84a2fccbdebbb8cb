package kms

import (
	"cmp"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/kms"
	"github.com/aws/aws-sdk-go-v2/service/kms/types"

	"updraft/providers"
	"updraft/providers/compare"
	"updraft/providers/internal/kit"
)

type keyProperties struct {
	keyKind
	Description                    *string      `default:""`
	Enabled                        *bool        `default:"true"`
	KeyPolicy                      kit.Document `sdk:"Policy"`
	BypassPolicyLockoutSafetyCheck *bool        `cfn:",writeonly"`
	EnableKeyRotation              *bool        `default:"false"`
	RotationPeriodInDays           *int32       `default:"365" range:"90 2560"`
	PendingWindowInDays            *int32       `cfn:",writeonly" range:"7 30"`
	Tags                           kit.Tags
}

// keyKind is what a key is made with for good.
type keyKind struct {
	KeySpec     string `default:"SYMMETRIC_DEFAULT"`
	KeyUsage    string `default:"ENCRYPT_DECRYPT"`
	Origin      string `default:"AWS_KMS" oneof:"AWS_KMS EXTERNAL"`
	MultiRegion *bool  `default:"false"`
}

type keyCall = kit.Call[*kms.Client, keyProperties]

func key() kit.Type[*kms.Client, keyProperties] {
	return kit.Type[*kms.Client, keyProperties]{
		Facts: kit.Facts{Creation: kit.Mints, Eventual: true},
		// As in CloudFormation, this is no replacement, which would lose all that the old key has encrypted.
		Prepare: func(c *keyCall) error {
			if !c.Creating() && c.Old.kind() != c.Props.kind() {
				return kit.Failf("KeySpec, KeyUsage, Origin and MultiRegion cannot be changed: add a key under another logical id")
			}
			return nil
		},
		Find: findKey,
		Describe: func(c *keyCall) {
			c.Attr("Arn", c.ARN("kms", "key/"+c.ID))
			c.Attr("KeyId", c.ID)
		},
		Create: func(c *keyCall) error {
			input := kit.To[*kms.CreateKeyInput](c.Props)
			input.Tags = kit.To[[]types.Tag](c.Tags())
			out, err := c.Client.CreateKey(c.Ctx, input)
			if err == nil && out.KeyMetadata != nil {
				c.Created(aws.ToString(out.KeyMetadata.KeyId))
			}
			return err
		},
		Read:   readKey,
		Delete: deleteKey,
		// Rotation can be set only while the key is enabled.
		Settings: []kit.Setting[*kms.Client, keyProperties]{
			{On: []string{"KeySpec", "KeyUsage", "Origin", "MultiRegion", "PendingWindowInDays", "BypassPolicyLockoutSafetyCheck"}, InCreate: true},
			{On: []string{"Enabled"}, InCreate: true, Put: enableKey},
			{On: []string{"EnableKeyRotation", "RotationPeriodInDays"}, Put: putRotation, Read: readRotation},
			{On: []string{"Description"}, InCreate: true, Put: func(c *keyCall) error {
				return kit.Err(c.Client.UpdateKeyDescription(c.Ctx, &kms.UpdateKeyDescriptionInput{KeyId: &c.ID, Description: c.Props.Description}))
			}},
			{On: []string{"KeyPolicy"}, InCreate: true, Put: putKeyPolicy, Read: readKeyPolicy},
			{On: []string{"Enabled"}, Put: disableKey},
		},
		Tagging: kit.Tagging[*kms.Client, keyProperties]{
			List: func(c *keyCall) (map[string]string, error) { return keyTags(c, &c.ID) },
			Add: func(c *keyCall, tags map[string]string) error {
				return kit.Err(c.Client.TagResource(c.Ctx, &kms.TagResourceInput{KeyId: &c.ID, Tags: kit.To[[]types.Tag](tags)}))
			},
			Remove: func(c *keyCall, keys []string) error {
				return kit.Err(c.Client.UntagResource(c.Ctx, &kms.UntagResourceInput{KeyId: &c.ID, TagKeys: keys}))
			},
		},
	}
}

// kind spells out the defaults, so that declaring one is no change.
func (k keyKind) kind() string {
	return fmt.Sprintln(cmp.Or(k.KeySpec, "SYMMETRIC_DEFAULT"), cmp.Or(k.KeyUsage, "ENCRYPT_DECRYPT"), cmp.Or(k.Origin, "AWS_KMS"),
		aws.ToBool(k.MultiRegion))
}

// keyTags needs one page: a key has at most 50 tags, and that is the default limit.
func keyTags(c *keyCall, id *string) (map[string]string, error) {
	out, err := c.Client.ListResourceTags(c.Ctx, &kms.ListResourceTagsInput{KeyId: id})
	return kit.TagsIn(out), err
}

// findKey reads the tags of every key, as KMS has no other way. It runs only after a lost reply.
func findKey(c *keyCall) (string, error) {
	pages := kms.NewListKeysPaginator(c.Client, &kms.ListKeysInput{Limit: new(int32(1000))})
	for pages.HasMorePages() {
		page, err := pages.NextPage(c.Ctx)
		if err != nil {
			return "", err
		}
		for _, entry := range page.Keys {
			tags, err := keyTags(c, entry.KeyId)
			if err == nil && tags[providers.OwnerTag] == c.Owner {
				if _, err = describeKey(c, entry.KeyId); err == nil {
					return aws.ToString(entry.KeyId), nil
				}
			}
			// The policies of others' keys shut us out.
			if err != nil && !kit.IsNotFound(err) && kit.Code(err) != "AccessDeniedException" {
				return "", err
			}
		}
	}
	return "", nil
}

// describeKey takes a key that waits for its deletion to be gone.
func describeKey(c *keyCall, id *string) (*types.KeyMetadata, error) {
	out, err := c.Client.DescribeKey(c.Ctx, &kms.DescribeKeyInput{KeyId: id})
	if err != nil {
		return nil, err
	}
	live := out.KeyMetadata
	if live == nil || live.KeyState == types.KeyStatePendingDeletion || live.KeyState == types.KeyStatePendingReplicaDeletion {
		return nil, kit.NotFound()
	}
	return live, nil
}

func readKey(c *keyCall) (*keyProperties, error) {
	live, err := describeKey(c, &c.ID)
	p := kit.To[*keyProperties](live)
	if err == nil && live.KeyState == types.KeyStatePendingImport {
		p.Enabled = c.Props.Enabled // Without its material it is neither.
	}
	return p, err
}

func deleteKey(c *keyCall) error {
	_, err := c.Client.ScheduleKeyDeletion(c.Ctx, &kms.ScheduleKeyDeletionInput{KeyId: &c.ID, PendingWindowInDays: c.Props.PendingWindowInDays})
	if kit.Code(err) == "KMSInvalidStateException" {
		if _, gone := describeKey(c, &c.ID); kit.IsNotFound(gone) {
			return nil
		}
	}
	return err
}

func enableKey(c *keyCall) error {
	if !kit.Or(c.Props.Enabled, true) {
		return nil
	}
	return kit.Err(c.Client.EnableKey(c.Ctx, &kms.EnableKeyInput{KeyId: &c.ID}))
}

func disableKey(c *keyCall) error {
	// An external key starts without material, and cannot be disabled until it has some.
	if kit.Or(c.Props.Enabled, true) || c.Creating() && c.Props.Origin == string(types.OriginTypeExternal) {
		return nil
	}
	return kit.Err(c.Client.DisableKey(c.Ctx, &kms.DisableKeyInput{KeyId: &c.ID}))
}

// rotation is the period in days, or 0 if the key does not rotate.
func (p *keyProperties) rotation() int32 {
	if !aws.ToBool(p.EnableKeyRotation) {
		return 0
	}
	return kit.Or(p.RotationPeriodInDays, 365)
}

// putRotation reads first on an update: a disabled or asymmetric key refuses even the setting that it has.
func putRotation(c *keyCall) error {
	var live keyProperties
	if !c.Creating() {
		if err := readRotation(c, &live); err != nil {
			return err
		}
	}
	switch c.Props.rotation() {
	case live.rotation():
		return nil
	case 0:
		return kit.Err(c.Client.DisableKeyRotation(c.Ctx, &kms.DisableKeyRotationInput{KeyId: &c.ID}))
	}
	return kit.Err(c.Client.EnableKeyRotation(c.Ctx, &kms.EnableKeyRotationInput{KeyId: &c.ID, RotationPeriodInDays: new(c.Props.rotation())}))
}

func readRotation(c *keyCall, p *keyProperties) error {
	out, err := c.Client.GetKeyRotationStatus(c.Ctx, &kms.GetKeyRotationStatusInput{KeyId: &c.ID})
	if kit.Code(err) == "UnsupportedOperationException" {
		return nil
	} else if err != nil {
		return err
	}
	p.EnableKeyRotation, p.RotationPeriodInDays = &out.KeyRotationEnabled, out.RotationPeriodInDays
	if !out.KeyRotationEnabled {
		p.RotationPeriodInDays = c.Props.RotationPeriodInDays // It has no effect.
	}
	return nil
}

// defaultKeyPolicy is the one that CreateKey gives.
func defaultKeyPolicy(c *keyCall) kit.Document {
	return kit.Document(`{"Version":"2012-10-17","Id":"key-default-1","Statement":[{"Sid":"Enable IAM User Permissions","Effect":"Allow",` +
		`"Principal":{"AWS":"` + c.GlobalARN("iam", "root") + `"},"Action":"kms:*","Resource":"*"}]}`)
}

func putKeyPolicy(c *keyCall) error {
	return kit.Err(c.Client.PutKeyPolicy(c.Ctx, &kms.PutKeyPolicyInput{
		KeyId: &c.ID, PolicyName: new("default"), Policy: cmp.Or(c.Props.KeyPolicy, defaultKeyPolicy(c)).Text(),
		BypassPolicyLockoutSafetyCheck: aws.ToBool(c.Props.BypassPolicyLockoutSafetyCheck),
	}))
}

func readKeyPolicy(c *keyCall, p *keyProperties) error {
	out, err := c.Client.GetKeyPolicy(c.Ctx, &kms.GetKeyPolicyInput{KeyId: &c.ID, PolicyName: new("default")})
	if err != nil {
		return err
	}
	if live := kit.Document(aws.ToString(out.Policy)); c.Declares("KeyPolicy") || !compare.Policies(defaultKeyPolicy(c).Value(), live.Value()) {
		p.KeyPolicy = live
	}
	return nil
}
