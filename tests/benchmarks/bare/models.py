from django.db import models


class Table(models.Model):
    class Meta:
        app_label = "bare"


class Event(models.Model):
    table = models.ForeignKey(Table, models.PROTECT)
    body = models.JSONField()

    class Meta:
        app_label = "bare"


class Account(models.Model):
    balance = models.BigIntegerField(default=0)

    class Meta:
        app_label = "bare"


class Entry(models.Model):
    account = models.ForeignKey(Account, models.PROTECT)
    amount = models.BigIntegerField()

    class Meta:
        app_label = "bare"
