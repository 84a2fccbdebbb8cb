"""The handlers of the notes API. They need only boto3, which the runtime has, so there is nothing to build."""

import json
import os
import uuid

import boto3

table = boto3.resource("dynamodb").Table(os.environ["TABLE"])


def add(event, context):
    note = {"id": str(uuid.uuid4()), "text": event.get("body", ""), "stage": os.environ["STAGE"]}
    table.put_item(Item=note)
    return reply(201, note)


def get(event, context):
    note = table.get_item(Key={"id": event["pathParameters"]["id"]}).get("Item")
    return reply(200, note) if note else reply(404, {"message": "There is no such note."})


def reply(status, body):
    return {"statusCode": status, "headers": {"content-type": "application/json"}, "body": json.dumps(body)}
