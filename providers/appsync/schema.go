package appsync

import (
	"errors"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/appsync"
	"github.com/aws/aws-sdk-go-v2/service/appsync/types"

	"updraft/providers/internal/kit"
	"updraft/providers/internal/s3file"
)

// AppSync gives a schema back in a form of its own, with directives added, so the definition cannot be compared.
type schemaProperties struct {
	APIID                string `cfn:"ApiId,required"`
	Definition           string `cfn:",writeonly"`
	DefinitionS3Location string `cfn:",writeonly"`
}

type schemaCall = kit.Call[*appsync.Client, schemaProperties]

func schemaID(c *schemaCall) string { return c.Props.APIID + "GraphQLSchema" }

func graphQLSchema() kit.Type[*appsync.Client, schemaProperties] {
	return kit.Type[*appsync.Client, schemaProperties]{
		// The first poll is put off so that it does not see the status of the schema before.
		Facts: kit.Facts{Creation: kit.Repeats, Poll: kit.Poll{First: time.Second}},
		Validate: func(p *schemaProperties) error {
			if (p.Definition == "") == (p.DefinitionS3Location == "") {
				return errors.New("give exactly one of Definition and DefinitionS3Location")
			}
			if _, valid := s3file.Parse(p.DefinitionS3Location); !valid && p.Definition == "" {
				return errors.New("DefinitionS3Location must be s3://bucket/key: upload the file, or deploy with the command, which does")
			}
			return nil
		},
		ID:       schemaID,
		Describe: func(c *schemaCall) { c.Attr("Id", c.ID) },
		Create:   startSchema,
		Update:   startSchema,
		Read: func(c *schemaCall) (*schemaProperties, error) {
			out, err := schemaStatus(c)
			if err == nil && (c.ID != schemaID(c) || out.Status == types.SchemaStatusNotApplicable) {
				err = kit.NotFound()
			}
			return &schemaProperties{APIID: c.Props.APIID}, err
		},
		// No call removes a schema. It goes with its API.
		Delete: func(c *schemaCall) error {
			c.Settled()
			return nil
		},
		Status: func(c *schemaCall) (kit.Status, error) {
			switch out, err := schemaStatus(c); {
			case err != nil:
				return 0, err
			case out.Status == types.SchemaStatusFailed:
				return 0, kit.Failf("AppSync refused the schema: %s", aws.ToString(out.Details))
			case out.Status == types.SchemaStatusSuccess, out.Status == types.SchemaStatusActive:
				return kit.Ready, nil
			}
			return kit.Busy, nil
		},
	}
}

func schemaStatus(c *schemaCall) (*appsync.GetSchemaCreationStatusOutput, error) {
	return c.Client.GetSchemaCreationStatus(c.Ctx, &appsync.GetSchemaCreationStatusInput{ApiId: &c.Props.APIID})
}

func startSchema(c *schemaCall) (err error) {
	definition := c.Props.Definition
	if location, given := s3file.Parse(c.Props.DefinitionS3Location); given {
		// AppSync's quota is 1 MB, and it enforces that.
		if definition, err = (s3file.File{Location: location, Property: "DefinitionS3Location", Megabytes: 4}).Text(c.Operation); err != nil {
			return err
		}
	}
	return kit.Err(c.Client.StartSchemaCreation(c.Ctx, &appsync.StartSchemaCreationInput{ApiId: &c.Props.APIID, Definition: []byte(definition)}))
}
