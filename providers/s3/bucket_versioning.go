package s3

import (
	"errors"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"updraft/providers/internal/kit"
)

type versioning struct {
	Status string `cfn:",required" default:"Suspended" oneof:"Enabled Suspended"`
}

func putVersioning(c *bucketCall) error {
	// Object lock turns versioning on for good.
	if c.Props.locked() && !c.Declares("VersioningConfiguration") {
		return nil
	}
	return kit.Err(c.Client.PutBucketVersioning(c.Ctx, &s3.PutBucketVersioningInput{
		Bucket: &c.ID, VersioningConfiguration: kit.To[*types.VersioningConfiguration](c.Props.VersioningConfiguration),
	}))
}

func readVersioning(c *bucketCall, p *bucketProperties) error {
	if c.Props.locked() && !c.Declares("VersioningConfiguration") {
		return nil
	}
	out, err := c.Client.GetBucketVersioning(c.Ctx, &s3.GetBucketVersioningInput{Bucket: &c.ID})
	p.VersioningConfiguration = kit.To[*versioning](out)
	return err
}

type objectLock struct {
	ObjectLockEnabled string `cfn:",computed" oneof:"Enabled"`
	Rule              *struct {
		DefaultRetention *struct {
			Mode  string `oneof:"COMPLIANCE GOVERNANCE"`
			Days  *int32
			Years *int32
		}
	}
}

func (p *bucketProperties) locked() bool { return aws.ToBool(p.ObjectLockEnabled) }

func (p *bucketProperties) validateObjectLock() error {
	if p.ObjectLockConfiguration != nil && !p.locked() {
		return errors.New("ObjectLockConfiguration needs ObjectLockEnabled: true")
	}
	return nil
}

// checkObjectLockChange asks S3, because a dirty record may name a lock that was never put on.
func checkObjectLockChange(c *bucketCall) error {
	if c.Creating() || !c.Old.locked() || c.Props.locked() {
		return nil
	}
	var live bucketProperties
	if err := readObjectLock(c, &live); err != nil && !kit.IsNotFound(err) {
		return err
	}
	if live.locked() {
		return kit.Failf("object lock cannot be turned off: keep ObjectLockEnabled, or give the bucket a new name to make another")
	}
	return nil
}

func putObjectLock(c *bucketCall) error {
	if !c.Props.locked() || c.Creating() && c.Props.ObjectLockConfiguration == nil {
		return nil
	}
	lock := &types.ObjectLockConfiguration{ObjectLockEnabled: types.ObjectLockEnabledEnabled}
	kit.Mirror(lock, c.Props.ObjectLockConfiguration)
	return kit.Err(c.Client.PutObjectLockConfiguration(c.Ctx, &s3.PutObjectLockConfigurationInput{Bucket: &c.ID, ObjectLockConfiguration: lock}))
}

func readObjectLock(c *bucketCall, p *bucketProperties) error {
	out, err := c.Client.GetObjectLockConfiguration(c.Ctx, &s3.GetObjectLockConfigurationInput{Bucket: &c.ID})
	if err != nil {
		return err
	}
	p.ObjectLockConfiguration = kit.To[*objectLock](out.ObjectLockConfiguration)
	p.ObjectLockEnabled = new(kit.Or(p.ObjectLockConfiguration, objectLock{}).ObjectLockEnabled == string(types.ObjectLockEnabledEnabled))
	return nil
}

type replication struct {
	Role  string            `cfn:",required"`
	Rules []replicationRule `cfn:",required"`
}

type status struct {
	Status string `cfn:",required" oneof:"Enabled Disabled"`
}

type minutes struct {
	Minutes *int32 `cfn:",required"`
}

type tagFilter struct {
	Key   string  `cfn:",required"`
	Value *string `cfn:",required"`
}

type replicationRule struct {
	status
	ID       string `cfn:"Id,computed"`
	Priority *int32 `cfn:",computed"`
	Prefix   *string
	Filter   *struct {
		Prefix    *string
		TagFilter *tagFilter `sdk:"Tag"`
		And       *struct {
			Prefix     *string
			TagFilters []tagFilter `by:"Key" sdk:"Tags"`
		}
	}
	DeleteMarkerReplication *struct {
		Status string `oneof:"Enabled Disabled"`
	} `cfn:",computed"`
	SourceSelectionCriteria *struct {
		ReplicaModifications   *status
		SseKmsEncryptedObjects *status
	}
	Destination struct {
		Bucket                   string `cfn:",required"`
		Account                  string
		StorageClass             string
		AccessControlTranslation *struct {
			Owner string `cfn:",required"`
		}
		EncryptionConfiguration *struct {
			ReplicaKmsKeyID string `cfn:",required"`
		}
		Metrics *struct {
			status
			EventThreshold *minutes
		}
		ReplicationTime *struct {
			status
			Time *minutes `cfn:",required"`
		}
	} `cfn:",required"`
}

func endReplication(c *bucketCall) error {
	if c.Props.ReplicationConfiguration != nil {
		return nil
	}
	return kit.Err(c.Client.DeleteBucketReplication(c.Ctx, &s3.DeleteBucketReplicationInput{Bucket: &c.ID}))
}

func putReplication(c *bucketCall) error {
	configuration := kit.To[*types.ReplicationConfiguration](c.Props.ReplicationConfiguration)
	if configuration == nil {
		return nil
	}
	for i := range configuration.Rules {
		// A rule with no filter is in the first version of the format, which needs a prefix.
		if rule := &configuration.Rules[i]; rule.Filter == nil && rule.Prefix == nil { //nolint:staticcheck // Templates use that version.
			rule.Prefix = new("") //nolint:staticcheck // The same.
		}
	}
	return kit.Err(c.Client.PutBucketReplication(c.Ctx, &s3.PutBucketReplicationInput{Bucket: &c.ID, ReplicationConfiguration: configuration}))
}

func readReplication(c *bucketCall, p *bucketProperties) error {
	out, err := c.Client.GetBucketReplication(c.Ctx, &s3.GetBucketReplicationInput{Bucket: &c.ID})
	if err == nil {
		p.ReplicationConfiguration = kit.To[*replication](out.ReplicationConfiguration)
	}
	return err
}
