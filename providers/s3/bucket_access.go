package s3

import (
	"cmp"
	"errors"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"updraft/providers"
	"updraft/providers/internal/kit"
)

// A setting in this file that the template drops goes back to what a new bucket has, which is the safe side:
// ACLs disabled, and S3's own encryption. Public access is blocked again only by a rollback or a revert.

type publicAccessBlock struct {
	BlockPublicAcls       *bool `default:"false"`
	BlockPublicPolicy     *bool `default:"false"`
	IgnorePublicAcls      *bool `default:"false"`
	RestrictPublicBuckets *bool `default:"false"`
}

func putPublicAccessBlock(c *bucketCall) error {
	block := c.Props.PublicAccessBlockConfiguration
	if !c.Declares("PublicAccessBlockConfiguration") {
		block = &publicAccessBlock{new(true), new(true), new(true), new(true)}
	}
	return kit.Err(c.Client.PutPublicAccessBlock(c.Ctx, &s3.PutPublicAccessBlockInput{
		Bucket: &c.ID, PublicAccessBlockConfiguration: kit.To[*types.PublicAccessBlockConfiguration](block),
	}))
}

// unblockingTakes is how long S3 may go on blocking public access after it was told to stop.
const unblockingTakes = 30 * time.Second

// unlessBlocked explains the refusal of a public policy or ACL, which S3 words as a missing permission.
func unlessBlocked(o *kit.Operation, err error) error {
	if kit.Code(err) != "AccessDenied" || !strings.Contains(err.Error(), "BlockPublic") {
		return err
	}
	class := providers.Terminal
	if o.Request.Now.Sub(o.Request.Started) < unblockingTakes {
		class = providers.Transient
	}
	return kit.Errorf(class, "%w If it is meant to be public, allow that in the bucket's PublicAccessBlockConfiguration and in the account's",
		kit.Classify(err, nil).Err)
}

func readPublicAccessBlock(c *bucketCall, p *bucketProperties) error {
	out, err := c.Client.GetPublicAccessBlock(c.Ctx, &s3.GetPublicAccessBlockInput{Bucket: &c.ID})
	if err != nil {
		return err
	}
	block := kit.To[publicAccessBlock](out.PublicAccessBlockConfiguration)
	all := aws.ToBool(block.BlockPublicAcls) && aws.ToBool(block.BlockPublicPolicy) &&
		aws.ToBool(block.IgnorePublicAcls) && aws.ToBool(block.RestrictPublicBuckets)
	if !all || c.Declares("PublicAccessBlockConfiguration") {
		p.PublicAccessBlockConfiguration = &block
	}
	return nil
}

type ownershipControls struct {
	Rules []struct {
		ObjectOwnership string `oneof:"ObjectWriter BucketOwnerPreferred BucketOwnerEnforced"`
	} `cfn:",required"`
}

func (o *ownershipControls) validate() error {
	if o != nil && len(o.Rules) != 1 {
		return errors.New("OwnershipControls.Rules must have exactly one rule")
	}
	return nil
}

func (o *ownershipControls) ownership() types.ObjectOwnership {
	if o == nil || len(o.Rules) == 0 {
		return ""
	}
	return types.ObjectOwnership(o.Rules[0].ObjectOwnership)
}

func putOwnership(c *bucketCall) error {
	rule := types.OwnershipControlsRule{ObjectOwnership: cmp.Or(c.Props.OwnershipControls.ownership(), types.ObjectOwnershipBucketOwnerEnforced)}
	return kit.Err(c.Client.PutBucketOwnershipControls(c.Ctx, &s3.PutBucketOwnershipControlsInput{
		Bucket: &c.ID, OwnershipControls: &types.OwnershipControls{Rules: []types.OwnershipControlsRule{rule}},
	}))
}

func readOwnership(c *bucketCall, p *bucketProperties) error {
	out, err := c.Client.GetBucketOwnershipControls(c.Ctx, &s3.GetBucketOwnershipControlsInput{Bucket: &c.ID})
	if err != nil {
		return err
	}
	live := kit.To[*ownershipControls](out.OwnershipControls)
	if live.ownership() != types.ObjectOwnershipBucketOwnerEnforced || c.Declares("OwnershipControls") {
		p.OwnershipControls = live
	}
	return nil
}

// grantingACL is "" for the canned ACLs that leave a bucket to its owner alone.
func grantingACL(accessControl string) types.BucketCannedACL {
	return map[string]types.BucketCannedACL{
		"PublicRead": "public-read", "PublicReadWrite": "public-read-write", "AuthenticatedRead": "authenticated-read",
		"AwsExecRead": "aws-exec-read", "LogDeliveryWrite": "log-delivery-write",
	}[accessControl]
}

func revokeACL(c *bucketCall) error {
	if grantingACL(c.Props.AccessControl) != "" {
		return nil
	}
	_, err := c.Client.PutBucketAcl(c.Ctx, &s3.PutBucketAclInput{Bucket: &c.ID, ACL: types.BucketCannedACLPrivate})
	if kit.Code(err) == "AccessControlListNotSupported" {
		return nil // ACLs are disabled, so it is private.
	}
	return err
}

func grantACL(c *bucketCall) error {
	acl := grantingACL(c.Props.AccessControl)
	if acl == "" {
		return nil
	}
	return unlessBlocked(c.Operation, kit.Err(c.Client.PutBucketAcl(c.Ctx, &s3.PutBucketAclInput{Bucket: &c.ID, ACL: acl})))
}

type bucketEncryption struct {
	ServerSideEncryptionConfiguration []encryptionRule `cfn:",required" sdk:"Rules"`
}

type encryptionRule struct {
	ServerSideEncryptionByDefault *struct {
		SSEAlgorithm   string `cfn:",required"`
		KMSMasterKeyID string
	} `cfn:",computed" sdk:"ApplyServerSideEncryptionByDefault"`
	BucketKeyEnabled       *bool `default:"false"`
	BlockedEncryptionTypes *struct {
		EncryptionType []string
	} `cfn:",computed"`
}

func putEncryption(c *bucketCall) error {
	if c.Props.BucketEncryption == nil {
		return kit.Err(c.Client.DeleteBucketEncryption(c.Ctx, &s3.DeleteBucketEncryptionInput{Bucket: &c.ID}))
	}
	return kit.Err(c.Client.PutBucketEncryption(c.Ctx, &s3.PutBucketEncryptionInput{
		Bucket: &c.ID, ServerSideEncryptionConfiguration: kit.To[*types.ServerSideEncryptionConfiguration](c.Props.BucketEncryption),
	}))
}

func readEncryption(c *bucketCall, p *bucketProperties) error {
	out, err := c.Client.GetBucketEncryption(c.Ctx, &s3.GetBucketEncryptionInput{Bucket: &c.ID})
	if err != nil {
		return err
	}
	live := kit.To[bucketEncryption](out.ServerSideEncryptionConfiguration)
	for _, rule := range live.ServerSideEncryptionConfiguration {
		byDefault := rule.ServerSideEncryptionByDefault
		if c.Declares("BucketEncryption") || byDefault != nil && byDefault.SSEAlgorithm != string(types.ServerSideEncryptionAes256) {
			p.BucketEncryption = &live
		}
	}
	return nil
}

type accessLogging struct {
	DestinationBucketName string `sdk:"TargetBucket"`
	LogFilePrefix         string `sdk:"TargetPrefix"`
	TargetObjectKeyFormat *struct {
		SimplePrefix      *struct{}
		PartitionedPrefix *struct {
			PartitionDateSource string `cfn:",computed" oneof:"EventTime DeliveryTime"`
		}
	} `cfn:",computed"`
}

func putAccessLogging(c *bucketCall) error {
	status := &types.BucketLoggingStatus{}
	if logging := c.Props.LoggingConfiguration; logging != nil {
		// Without a destination, a bucket logs to itself.
		status.LoggingEnabled = &types.LoggingEnabled{TargetBucket: new(c.ID), TargetPrefix: new("")}
		kit.Mirror(status.LoggingEnabled, logging)
	}
	return kit.Err(c.Client.PutBucketLogging(c.Ctx, &s3.PutBucketLoggingInput{Bucket: &c.ID, BucketLoggingStatus: status}))
}

func readAccessLogging(c *bucketCall, p *bucketProperties) error {
	out, err := c.Client.GetBucketLogging(c.Ctx, &s3.GetBucketLoggingInput{Bucket: &c.ID})
	if err != nil || out.LoggingEnabled == nil {
		return err
	}
	live := kit.To[*accessLogging](out.LoggingEnabled)
	if declared := c.Props.LoggingConfiguration; declared != nil {
		live.DestinationBucketName = kit.UnlessDefault(live.DestinationBucketName, declared.DestinationBucketName, c.ID)
	}
	p.LoggingConfiguration = live
	return nil
}
