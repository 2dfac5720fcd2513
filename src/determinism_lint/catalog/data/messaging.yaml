# Message brokers, task queues, e-mail and chat.
ban:
  DET202:
    - kafka.KafkaProducer{,().{send,flush}}
    - kafka.KafkaConsumer{,().{poll,commit,subscribe,__iter__}}
    - kafka{,.admin}.KafkaAdminClient{,().*}
    - aiokafka.AIOKafkaProducer{,().{start,send,send_and_wait,send_batch,flush}}
    - aiokafka.AIOKafkaConsumer{,().{start,getone,getmany,commit}}
    - confluent_kafka.Producer{,().{produce,poll,flush}}
    - confluent_kafka.Consumer{,().{subscribe,poll,consume,commit}}
    - confluent_kafka.admin.AdminClient{,().*}
    - pika.{BlockingConnection,SelectConnection}
    - pika.BlockingConnection().channel{,().*}
    - aio_pika.{connect,connect_robust}{,().channel}
    - aio_pika.{Exchange,abc.AbstractExchange}().publish
    - nats.connect
    - nats.NATS{,().{connect,publish,request,subscribe,flush,drain}}
    - nats.NATS().jetstream().*
    - paho.mqtt.client.Client{,().{connect,publish,subscribe,loop_start,loop_forever}}
    - paho.mqtt.publish.{single,multiple}
    - pulsar.Client{,().{create_producer,subscribe}}
    - zmq{,.asyncio}.Context().socket
    - kombu.Connection
    - celery.{Celery(),current_app}.send_task
    - celery.{Task(),Signature(),signature(),chain(),group(),chord()}.{delay,apply_async}
    - celery.result.AsyncResult().{get,ready,revoke}
    - rq.Queue().{enqueue,enqueue_at,enqueue_in}
    - arq.create_pool{,().enqueue_job}
    - aiosmtplib.send
    - aiosmtplib.SMTP{,().{connect,login,starttls,sendmail,send_message}}
    - django.core.mail.{send_mail,send_mass_mail,mail_admins,mail_managers}
    - django.core.mail.{EmailMessage,EmailMultiAlternatives}().send
    - sendgrid.SendGridAPIClient{,().send}
    - resend.{Emails,Batch}.send
    - slack_sdk.{WebClient,web.async_client.AsyncWebClient}{,().*}
    - slack_sdk.{WebhookClient,webhook.async_client.AsyncWebhookClient}{,().{send,send_dict}}
    - twilio.rest.Client{,().**.{create,fetch,list,update,delete}}
    - telegram.Bot().{send_*,get_*,edit_*,delete_*}

same:
  nats.aio.client.Client: nats.NATS
  nats.connect(): nats.NATS()
  slack_sdk.web{,.client}.WebClient: slack_sdk.WebClient
  slack_sdk.webhook{,.client}.WebhookClient: slack_sdk.WebhookClient
